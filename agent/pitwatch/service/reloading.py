"""Read the site file again without stopping. The old settings stay if the new ones are wrong."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause, Order
from pitwatch.engine.estimates import Bundles
from pitwatch.errors import UserError
from pitwatch.models.loading import load_bundles
from pitwatch.site.description import Level, Model, Site
from pitwatch.site.load import load_site
from pitwatch.words import Words

log = logging.getLogger(__name__)
_ALARM = "site.reload"


@dataclass(frozen=True)
class Reloaded:
    site: Site
    bundles: Bundles


class Reloader:
    def __init__(self, wake: Callable[[], None]) -> None:
        self.result: Reloaded | str | None = None
        """The new site or why there is none, once the reading thread has finished."""
        self._wake = wake
        self._asked: list[Order | None] = []
        self._answering: list[Order | None] = []

    def ask(self, order: Order | None = None) -> None:
        """Safe in a signal handler."""
        self._asked.append(order)

    def attend(self, site: Site, bundles: Bundles) -> None:
        if self._asked and not self._answering:
            self._answering, self._asked = self._asked, []
            present = Reloaded(site, bundles)
            threading.Thread(target=self._read, args=[present], name="reload", daemon=True).start()

    def answer(self, board: Board) -> None:
        alarm = board.alarm(_ALARM, "system")
        if isinstance(problem := self.result, str):
            log.error("The site file was not reloaded:\n%s", problem)
            event_type = "refused"
            message = Words(
                f"The site file was not reloaded, and the old settings stand: {problem[:1000]}",
                f"站点文件未重新加载，仍使用原设置：{problem[:1000]}",
            )
            board.set_level(alarm, Level.WARNING, Cause(message))
        else:
            log.info("The site file was reloaded")
            event_type = "reloaded"
            message = Words("The site file was reloaded", "站点文件已重新加载")
            board.set_level(alarm, Level.NONE, Cause(message))
        for order in dict.fromkeys(self._answering):
            board.announce(event_type, message, order)
        self.result, self._answering = None, []

    def _read(self, present: Reloaded) -> None:
        try:
            self.result = _read_again(present)
        except Exception as error:  # whatever is wrong with the new file, the agent goes on
            self.result = str(error) or repr(error)
        self._wake()


def _read_again(present: Reloaded) -> Reloaded:
    old, new = present.site, load_site(present.site.path)
    if (old.id, old.data_dir, old.brokers) != (new.id, new.data_dir, new.brokers):
        raise UserError("the site's id, data_dir and brokers change only with a restart")
    bundles = load_bundles(new.bundle_folders)
    broken_before = {model.output.id for model in old.models if _problem(model, present.bundles)}
    for model in new.models:
        if (problem := _problem(model, bundles)) and model.output.id not in broken_before:
            raise UserError(f'model "{model.output.id}": {problem}')
    return Reloaded(new, bundles)


def _problem(model: Model, bundles: Bundles) -> str | None:
    bundle = model.problem or bundles[model.folder]
    return bundle if isinstance(bundle, str) else None
