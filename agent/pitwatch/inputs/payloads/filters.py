"""MQTT topic filters."""

from itertools import zip_longest


def is_filter(text: str) -> bool:
    *levels, last = text.split("/")
    if last != "#":
        levels.append(last)
    return bool(text) and all(level == "+" or not {"+", "#"} & set(level) for level in levels)


def overlap(one: str, other: str) -> bool:
    """Whether some topic matches both. A topic is a filter that matches only itself."""
    if (one[:1] == "$") != (other[:1] == "$"):
        return False  # a wildcard never stands for a broker's own "$SYS"
    for left, right in zip_longest(one.split("/"), other.split("/")):
        if left == "#" or right == "#":
            return True
        if left is None or right is None or (left != right and left != "+" and right != "+"):
            return False
    return True


def narrowness(topic_filter: str) -> tuple[int, bool]:
    levels = topic_filter.split("/")
    return sum(level not in ("+", "#") for level in levels), levels[-1] != "#"
