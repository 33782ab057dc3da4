"""Which of a regulation's locations a sensor list's word for a place means."""

import re

from pitwatch.inputs.cells import plain

# Whole names only: "工作面回风巷" begins like the face, whose cut-off level is higher.
_FACE = r"(采煤|回采|综采|综放)?工作面"
_HEADING = r"(煤巷|半煤岩巷)?掘进(工作面|面|头|巷道?)"
_RETURN = r"回风(巷|流|顺槽)?中?"
_PATTERNS = {
    "face": rf"{_FACE}|(longwall )?face",
    "face-corner": rf"({_FACE})?(上|回风)隅角|(return|upper|tailgate) corner",
    "face-return": rf"{_FACE}{_RETURN}|(?<=\d){_RETURN}|(longwall |face )return",
    "face-intake": rf"{_FACE}进风(巷|流|顺槽)?|(?<=\d)进风(巷|顺槽)|(longwall |face )intake",
    "heading": _HEADING,
    "heading-return": rf"{_HEADING}{_RETURN}",
    "rock-heading": r"岩巷掘进(工作面|面|头)",
    "district-return": r"(采区|盘区)回风巷?",
    "district-intake": r"(采区|盘区)进风巷?",
    "main-return": r"(矿井)?总回风巷?|一翼回风巷?",
    "main-intake": r"(矿井)?总进风巷?",
    "machine": r"采煤机|掘进机",
    "belt-drum": r"(带式输送机|皮带机?)滚筒(下风侧)?",
    "electrical-chamber": r"机电(设备)?硐室",
    "charging-room": r"充电硐室",
    "refuge": r"(永久|临时)?避难硐室",
    "bunker": r"(井下)?煤仓(上方|上口)?",
}
_PANEL = r"(?:(?:lw ?)?\d+[#号]? ?)?"
_RETURN_OF = {"face": "face-return", "heading": "heading-return", "rock-heading": "heading-return"}
_IN_THE_RETURN = re.compile(r"回风(?!侧|隅角)|\breturn\b(?! (corner|end|side))", re.IGNORECASE)
_AT_THE_FACE = re.compile(r"工作面|迎头|掘进[面头]")


def location_called(words: str) -> str:
    """After any panel's number. An unknown name comes back spelt as a location would be."""
    text = re.sub(r"[\s_-]+", " ", plain(words).casefold())
    for location, pattern in _PATTERNS.items():
        if re.fullmatch(f"{_PANEL}(?:{pattern})", text):
            return location
    return text.replace(" ", "-")


def likely_locations(place: str, name: str) -> list[str]:
    """The likeliest first. A place may name a whole working, whose return has a lower cut-off."""
    location = location_called(place)
    is_along_the_road = place.endswith(("巷", "巷道")) and not _AT_THE_FACE.search(name)
    if location in _RETURN_OF and (_IN_THE_RETURN.search(name) or is_along_the_road):
        return [_RETURN_OF[location], location]
    return [location]
