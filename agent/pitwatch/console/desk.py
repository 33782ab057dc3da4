"""What the console knows, kept up to date from the broker, the store and the site file.

The disk is read on other threads, so a stalled store never holds up the alarm list.
"""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Self

from pitwatch.console.catalogue import Catalogue
from pitwatch.console.latest import Latest
from pitwatch.console.picture import Picture, heartbeat_of, take_picture
from pitwatch.console.rows import Rows, renewed_rows
from pitwatch.console.sessions import Sessions
from pitwatch.console.stories import Stories, look_back
from pitwatch.errors import UserError
from pitwatch.history.reader import History
from pitwatch.mqtt.overview import Change, Overview
from pitwatch.mqtt.site_view import SiteView
from pitwatch.site.description import Broker, Site
from pitwatch.site.ledger import ledger_state
from pitwatch.words import Words

log = logging.getLogger(__name__)
_LEAST_PAUSE_S, _LONGEST_PAUSE_S = 0.2, 0.7
_LOOK_S = 0.7
_NEEDS_RESTART = ("listen", "port", "names", "cert_file", "key_file", "proxy", "accounts_file")

_AHEAD_OF_AGENT = Words(
    "The site file has changed. Names and limit lines here follow it, "
    "but the agent keeps its old settings until: pitwatch reload",
    "站点文件已修改。此处的名称和限值线已随之更新，"
    "但在执行 pitwatch reload 之前，网关仍按原设置报警",
)


class Desk:
    def __init__(
        self,
        site: Site,
        sessions: Sessions,
        load_again: Callable[[], Site],
        broker_of: Callable[[Site], Broker],
    ) -> None:
        self.sessions = sessions
        self.catalogue = Catalogue(site)
        self.picture: Picture | None = None
        self._first_site, self._load_again, self._broker_of = site, load_again, broker_of
        self._file_state = _file_state(site.path)
        self._installed = ledger_state(site.data_dir)
        self._reloaded_ms: int | None = None
        """When the agent last read the site file again; None until that is looked up."""
        self._notices: dict[str, Words] = {}
        self._changes: deque[Change] = deque()
        self._picture_due = 0.0
        self._new_picture = asyncio.Event()
        self._open = ExitStack()
        self._attach(site, self._overview_for(site))

    @property
    def view(self) -> SiteView:
        return self.overview.site(self.catalogue.site.id)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        self._open.enter_context(self.overview)
        chores = (
            self._read_values,
            self._read_stories,
            self._read_site,
            self._compare_with_agent,
            self._read_accounts,
        )
        tasks = [asyncio.create_task(self._keep_picturing())]
        tasks += [asyncio.create_task(self._repeat(chore)) for chore in chores]
        try:
            yield self
        finally:
            for task in tasks:
                task.cancel()
            self._open.close()

    async def next_picture(self, last: Picture | None) -> Picture:
        while self.picture is None or self.picture is last:
            await self._new_picture.wait()
        return self.picture

    def hurry(self) -> None:
        """There is news, so the next picture is not to wait."""
        self._picture_due = 0

    def _overview_for(self, site: Site) -> Overview:
        return Overview(self._broker_of(site), site.id, self._changes.append, every_site=True)

    def _attach(self, site: Site, overview: Overview) -> None:
        self.overview = overview
        # Calls on one History take turns, and a long search must not hold up live values.
        self.history, self.events, values = (History(site.data_dir) for _ in range(3))
        self.latest = Latest(values)
        self._forget_stories()

    def _forget_stories(self) -> None:
        self._stories = Stories()
        self._rows: Rows = {}
        self._looked_up: set[tuple[str, str]] = set()

    def _take(self, change: Change) -> None:
        if change.what == "broker":  # anything may have happened meanwhile
            self._forget_stories()
        elif change.site and change.event:
            self._stories.note(change.site, change.event)
            if change.event.type == "reloaded" and change.site == self.catalogue.site.id:
                self._reloaded_ms = time.time_ns() // 1_000_000
        self.hurry()

    async def _keep_picturing(self) -> None:
        """Changes wait for the next look: an event comes just when the agent is busiest."""
        while True:
            try:
                for _ in range(len(self._changes)):
                    self._take(self._changes.popleft())
                if time.monotonic() >= self._picture_due:
                    self._picture_due = time.monotonic() + _LONGEST_PAUSE_S
                    self._take_picture()
            except Exception:  # the pages say that they have lost the server, until it passes
                log.exception("The live picture could not be made")
            await asyncio.sleep(_LEAST_PAUSE_S)

    def _take_picture(self) -> None:
        catalogue, views, stories = self.catalogue, self.overview.sites(), self._stories
        notices = list(self._notices.values())
        self._rows = renewed_rows(self._rows, views, stories, catalogue.site)
        self.picture = take_picture(catalogue, views, self._rows, stories, self.latest, notices)
        self._new_picture.set()
        self._new_picture.clear()

    async def _repeat(self, chore: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await chore()
                self._notices.pop(chore.__name__, None)
            except Exception as error:  # alarms come from the broker, and go on regardless
                notice = Words(f"The console cannot read: {error}", f"控制台读取失败：{error}")
                if notice not in self._notices.values():
                    log.error("%s", error, exc_info=not isinstance(error, UserError | OSError))
                    self._notices[chore.__name__] = notice
            await asyncio.sleep(_LOOK_S)

    async def _read_values(self) -> None:
        await asyncio.to_thread(self.latest.refresh)

    async def _read_accounts(self) -> None:
        await asyncio.to_thread(self.sessions.refresh)

    async def _read_stories(self) -> None:
        view, stories, looked_up = self.view, self._stories, self._looked_up
        ids = (alarm.alarm or "" for alarm in view.alarms)
        wanted = {("alarm", id_) for id_ in ids if not stories.of(view.id, id_).began}
        wanted |= {("sensor", id_) for id_ in heartbeat_of(view).calibrating}
        if wanted := wanted - looked_up:
            alarms, sensors = (
                [id_ for kind, id_ in wanted if kind == each] for each in ("alarm", "sensor")
            )
            for event in await asyncio.to_thread(look_back, self.events, alarms, sensors):
                stories.note(view.id, event)
            looked_up |= wanted
            self.hurry()

    async def _compare_with_agent(self) -> None:
        view = self.view
        edited_ms = self._file_state[0] // 1_000_000 if self._file_state else 0
        running_s = heartbeat_of(view).uptime_s + (view.heartbeat_age_s or 0)
        is_ahead = (
            not view.trouble and (time.time() - running_s) * 1000 < edited_ms <= time.time() * 1000
        )
        if is_ahead and self._reloaded_ms is None:
            found = await asyncio.to_thread(self.events.events, edited_ms, type="reloaded", limit=1)
            self._reloaded_ms = self._reloaded_ms or (edited_ms if found else 0)
        if is_ahead and (self._reloaded_ms or 0) < edited_ms and "site" not in self._notices:
            self._notices["agent"] = _AHEAD_OF_AGENT
        else:
            self._notices.pop("agent", None)

    async def _read_site(self) -> None:
        old = self.catalogue.site
        state = await asyncio.to_thread(_file_state, old.path)
        installed = await asyncio.to_thread(ledger_state, old.data_dir)
        if (state, installed) == (self._file_state, self._installed):
            return
        self._file_state, self._installed = state, installed
        try:
            catalogue = await asyncio.to_thread(lambda: Catalogue(self._load_again()))
            site = catalogue.site
            if (site.id, site.data_dir, site.brokers) != (old.id, old.data_dir, old.brokers):
                overview = self._overview_for(site)
                threading.Thread(target=self._open.pop_all().close, daemon=True).start()
                self._attach(site, self._open.enter_context(overview))
        except (UserError, OSError) as error:
            problem = str(error)[:500]
            self._notices["site"] = Words(
                f"The site file has a mistake, so the console keeps the one before: {problem}",
                f"站点文件有误，控制台仍使用原文件：{problem}",
            )
            return
        self.catalogue, self._rows = catalogue, {}
        for settled in ("site", "restart"):
            self._notices.pop(settled, None)
        first = self._first_site.console
        if any(getattr(site.console, key) != getattr(first, key) for key in _NEEDS_RESTART):
            self._notices["restart"] = Words(
                "The console's address and access settings change only when it is restarted",
                "控制台的地址和访问设置须重启控制台后才生效",
            )


def _file_state(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
