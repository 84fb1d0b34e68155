"""The book's running example (Mitchell, tables 2.1 and 2.2)."""

from pathlib import Path

from boardlearn.concept.attributes import Attributes
from boardlearn.concept.examples import Example

ENJOYSPORT = Attributes(
    {
        "Sky": ["Sunny", "Cloudy", "Rainy"],
        "AirTemp": ["Warm", "Cold"],
        "Humidity": ["Normal", "High"],
        "Wind": ["Strong", "Weak"],
        "Water": ["Warm", "Cool"],
        "Forecast": ["Same", "Change"],
    }
)
ENJOYSPORT_EXAMPLES = (
    Example(("Sunny", "Warm", "Normal", "Strong", "Warm", "Same"), True),
    Example(("Sunny", "Warm", "High", "Strong", "Warm", "Same"), True),
    Example(("Rainy", "Cold", "High", "Strong", "Warm", "Change"), False),
    Example(("Sunny", "Warm", "High", "Strong", "Cool", "Change"), True),
)
ENJOYSPORT_FILE = Path(__file__).with_suffix(".csv")  # the same examples, for the command line
