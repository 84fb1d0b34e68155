"""Numbers as people write them."""

import re

# A sign and a currency in either order, digits with their separators, an exponent, a unit.
WRITTEN = re.compile(
    r"(?P<sign>[-+−–]?)\s*(?P<currency>[A-Z]{0,2}[$€£¥₹₩₽]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR)(?=\s))?\s*"
    r"(?P<late_sign>[-−–]?)(?P<digits>[.,]?\d+(?:[.,'’\s]\d+)*\.?)(?P<exponent>[eE][-+]?\d+)?"
    r"\s*(?P<unit>(?:[^\W\d_]|[%‰°℃℉$€£¥₹₩₽])(?:[^\d,;]*|[^\d,;]*m\^?[23]))?"
)


def unit_of(cell: str) -> str | None:
    """The unit of a number, "" for a plain one, and None for a cell that is no number."""
    match = WRITTEN.fullmatch(cell)
    return match and f"{match['currency'] or ''}{match['unit'] or ''}"
