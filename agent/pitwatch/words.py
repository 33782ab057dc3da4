"""Text for operators, who read English or Chinese."""

from typing import Literal, NamedTuple

Language = Literal["en", "zh"]


class Words(NamedTuple):
    en: str
    zh: str

    @classmethod
    def verbatim(cls, text: str) -> "Words":
        """A user's own text, or a library's, which is shown as it is in either language."""
        return cls(text, text)

    def about(self, subject: str) -> "Words":
        return Words(f"{subject}: {self.en}", f"{subject}：{self.zh}")

    def in_language(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en


_TIME_UNITS = (
    ("years", "年", 31_557_600),
    ("days", "天", 86400),
    ("h", "小时", 3600),
    ("min", "分钟", 60),
)


def spoken(duration_ms: float) -> Words:
    """A duration: "45 s", "12 min", "3.5 h"."""
    seconds = abs(duration_ms) / 1000
    en, zh, size = next((unit for unit in _TIME_UNITS if seconds >= 2 * unit[2]), ("s", "秒", 1))
    number = f"{round(seconds / size, 1):g}"
    return Words(f"{number} {en}", f"{number} {zh}")
