"""What an operator must be told of a compaction's outcome."""

from collections.abc import Iterator
from typing import NamedTuple

from pitwatch.history.outcome import MB, Outcome
from pitwatch.site.description import Level
from pitwatch.words import Words


class Concern(NamedTuple):
    alarm: str
    level: Level
    message: Words


def conditions(outcome: Outcome) -> Iterator[Concern]:
    """Each with the level that it is now at. One that is not given stays as it was."""
    used, budget = f"{outcome.used_bytes / MB:,.1f}", f"{outcome.budget_bytes / MB:,.0f}"
    en, zh = f"The store uses {used} of its {budget} MB", f"存储已用 {used} MB，限额 {budget} MB"
    if outcome.is_nearly_full:
        advice = Words(
            f"{en}. Beyond that the oldest readings are shed; take a backup, or raise budget_mb "
            "under [history]",
            f"{zh}。超出限额后将删除最早的读数；请备份，或调高 [history] 中的 budget_mb",
        )
        yield Concern("history.budget", Level.WARNING, advice)
    else:
        yield Concern("history.budget", Level.NONE, Words(en, zh))

    if outcome.shed_readings or outcome.shed_summaries:
        readings, weeks = f"{outcome.shed_readings:,}", f"{outcome.shed_summaries:,}"
        more_en, more_zh = "", ""
        if outcome.shed_summaries:
            more_en, more_zh = f" and {weeks} weekly sets of summaries", f"和 {weeks} 组周汇总"
        loss = Words(
            f"To keep within {budget} MB, the oldest {readings} readings{more_en} were shed before "
            "their time; raise budget_mb under [history]",
            f"为不超过 {budget} MB，已提前删除最早的 {readings} 条读数{more_zh}；"
            "请调高 [history] 中的 budget_mb",
        )
        yield Concern("history.shed", Level.ALARM, loss)
    elif not outcome.is_nearly_full:
        relief = Words("Readings are no longer being shed", "不再提前删除读数")
        yield Concern("history.shed", Level.NONE, relief)

    free = f"{outcome.free_bytes / MB:,.0f}"
    en, zh = f"The store's disk has {free} MB free", f"存储所在磁盘剩余 {free} MB"
    if outcome.is_disk_low:
        advice = Words(
            f"{en}. When it is full nothing can be stored; make room, or lower budget_mb",
            f"{zh}。磁盘写满后将无法保存数据；请清理磁盘，或调低 budget_mb",
        )
        yield Concern("history.disk", Level.ALARM, advice)
    else:
        yield Concern("history.disk", Level.NONE, Words(en, zh))


def incidents(outcome: Outcome) -> Iterator[Concern]:
    """Those that are over as soon as they have happened."""
    if name := outcome.set_aside:
        loss = Words(
            f"The history file was corrupt and has been set aside as {name}. History starts "
            "afresh; a backup holds the older readings",
            f"历史文件已损坏，已另存为 {name}。历史重新开始记录；更早的读数请查备份",
        )
        yield Concern("history.corrupt", Level.ALARM, loss)
    elif count := outcome.damaged_blocks:
        loss = Words(
            f"Damaged blocks of history were found ({count}); the disk may be failing",
            f"发现 {count} 个损坏的历史数据块；磁盘可能即将故障",
        )
        yield Concern("history.corrupt", Level.ALARM, loss)
