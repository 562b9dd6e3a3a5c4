"""Keeping users' text as text."""

import re

# Control characters, text-direction overrides, and the stand-ins for undecodable bytes.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out the characters that a terminal would obey instead of showing."""
    return _UNSAFE.sub(lambda match: ascii(match.group())[1:-1], text)
