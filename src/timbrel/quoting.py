"""Keeping users' text as text, wherever it is shown."""

import re

# Control characters, marks that reorder or break a line, and bytes that are not UTF-8.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


def for_terminal(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1].replace("udc", "x"), text)


def for_spreadsheet(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def as_one_line(text: str) -> str:
    """With a space for each character that would break a playlist's line or an XML file."""
    return re.sub("[\ufffe\uffff]", " ", _UNSAFE.sub(" ", text))
