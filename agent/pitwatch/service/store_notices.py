"""Tell the control room what the store could not keep."""

from pathlib import Path

from pitwatch.alarms.board import Board
from pitwatch.site.description import Level
from pitwatch.store.store import Store
from pitwatch.words import Words


def announce_start(board: Board, store: Store) -> None:
    if store.numbering.has_skipped or store.unreadable:
        message = Words(
            "Event numbers skip ahead here: the last run ended in a power cut or a "
            "failure of the store, and may have used numbers that were not stored",
            "事件序号在此跳跃：上次运行因断电或存储故障结束，可能用过未保存的序号",
        )
        board.announce("seq_skipped", message)
    if store.unreadable:
        message = Words(
            f"The store cannot be read ({store.unreadable}), so alarms are taken up from "
            "the broker, as far as it holds them",
            f"存储无法读取（{store.unreadable}），报警状态以消息代理保留的为准",
        )
        board.notice("store.unreadable", Level.ALARM, message)


def announce_corruption(board: Board, kept: Path) -> None:
    message = Words(
        f"The store was corrupt and has been set aside as {kept.name}. Its history, "
        "and any acknowledgements and unsent events that only it held, are lost",
        f"存储已损坏，已另存为 {kept.name}。其中的历史、确认记录和未发送事件已丢失",
    )
    board.notice("store.corrupt", Level.ALARM, message)
