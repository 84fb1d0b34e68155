"""The learning loop, its settings, and a run's folder."""
