"""Board games with compiled rules."""
