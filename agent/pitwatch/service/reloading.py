"""Read the site file again without stopping. The old settings stay if the new ones are wrong."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass

from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Cause, Order
from pitwatch.engine.estimates import Bundles
from pitwatch.errors import UserError
from pitwatch.service.model_guard import load_guarded
from pitwatch.site.description import Level, Model, Site
from pitwatch.site.ledger import read_ledger
from pitwatch.site.load import load_site, with_ledger
from pitwatch.words import Words

log = logging.getLogger(__name__)
_ALARM, _MODELS_ALARM = "site.reload", "models.swap"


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
        self._wants_models = self._is_reading = False

    def ask(self, order: Order | None = None) -> None:
        """Safe in a signal handler."""
        self._asked.append(order)

    def ask_for_models(self) -> None:
        """The installed bundles have changed. Safe on any thread; the site file is not read."""
        self._wants_models = True

    def attend(self, site: Site, bundles: Bundles) -> None:
        if (self._asked or self._wants_models) and not self._is_reading:
            if not self._asked:  # a refused site file must not cost the models their turn
                self._wants_models = False
            self._is_reading = True
            self._answering, self._asked = self._asked, []
            present = Reloaded(site, bundles)
            threading.Thread(target=self._read, args=[present], name="reload", daemon=True).start()

    def answer(self, board: Board) -> None:
        if self._answering:
            self._answer_for_file(board)
        if isinstance(self.result, Reloaded) and board.is_active(_MODELS_ALARM):
            message = Words("The installed models are in use", "已安装的模型已投入使用")
            board.set_level(board.alarm(_MODELS_ALARM, "system"), Level.NONE, Cause(message))
        elif isinstance(self.result, str) and not self._answering:
            log.error("The installed models were not taken up:\n%s", self.result)
            message = Words(
                f"The installed models cannot run, and those before go on: {self.result[:1000]}",
                f"已安装的模型无法运行，原模型继续运行：{self.result[:1000]}",
            )
            board.set_level(board.alarm(_MODELS_ALARM, "system"), Level.WARNING, Cause(message))
        self.result, self._answering, self._is_reading = None, [], False

    def _answer_for_file(self, board: Board) -> None:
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

    def _read(self, present: Reloaded) -> None:
        try:
            self.result = _read_again(present, with_file=bool(self._answering))
        except Exception as error:  # whatever is wrong with the new file, the agent goes on
            self.result = str(error) or repr(error)
        self._wake()


def _read_again(present: Reloaded, with_file: bool) -> Reloaded:
    old = present.site
    new = load_site(old.path) if with_file else with_ledger(old, read_ledger(old.data_dir))
    if (old.id, old.data_dir, old.brokers) != (new.id, new.data_dir, new.brokers):
        raise UserError("the site's id, data_dir and brokers change only with a restart")
    bundles = load_guarded(new)
    broken_before = {model.output.id for model in old.models if _problem(model, present.bundles)}
    for model in new.models:
        if (problem := _problem(model, bundles)) and model.output.id not in broken_before:
            raise UserError(f'model "{model.output.id}": {problem}')
    return Reloaded(new, bundles)


def _problem(model: Model, bundles: Bundles) -> str | None:
    bundle = model.bundle_or_problem(bundles)
    return bundle if isinstance(bundle, str) else None
