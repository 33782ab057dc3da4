"""The one exception that reaches a user as a message instead of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake that the user can mend. The text names the file, the place and the remedy."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """The remedy for a misspelt name: the likeliest right one, or else the choices."""
    names = {name.casefold(): name for name in known}
    if close := get_close_matches(wrong.casefold(), names, n=1):
        return f'did you mean "{names[close[0]]}"?'
    choices = list(names.values())
    if not choices:
        return "there are none to choose from"
    if len(choices) > 40:
        return f"use a name such as {', '.join(choices[:: len(choices) // 4][:4])}"
    return f"use one of: {', '.join(choices)}"
