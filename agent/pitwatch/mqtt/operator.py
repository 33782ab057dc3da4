"""A short visit to one site's agent, which gives up at the first trouble instead of retrying."""

from collections.abc import Callable

from pitwatch.alarms.events import Event
from pitwatch.errors import UserError
from pitwatch.mqtt.overview import ANSWER_WITHIN_S, Change, Overview
from pitwatch.mqtt.site_view import SILENT_AFTER_S, Presence, SiteView
from pitwatch.site.description import Broker, Site
from pitwatch.words import Words


class OperatorLink(Overview):
    def __init__(self, site: Site, broker: Broker, alarms: str = "#") -> None:
        super().__init__(broker, site.id, self._keep_event, alarms=alarms)
        self.events: list[Event] = []
        self._site, self._tracker = site, self._sites[site.id]
        self._place = f"{site.path}: [{broker.section}]"

    def await_agent(self) -> SiteView:
        def is_known() -> bool:
            return self._conditions.get(self._site.id) is not None

        self.listen_until(is_known, 2 * SILENT_AFTER_S)
        view = self.site(self._site.id)
        if view.presence is not Presence.ONLINE and view.trouble:
            raise self._mistake(view.trouble)
        return view

    def await_every_alarm(self) -> bool:
        return self.listen_until(lambda: not self._tracker.shortfall())

    def latest_seq(self, alarm_id: str) -> int | None:
        state = self._tracker.states.get(alarm_id)
        return state.seq if state else None

    def publish(self, topic: str, payload: bytes) -> None:
        self._client.publish(topic, payload)

    def listen_until(self, is_done: Callable[[], bool], wait_s: float = ANSWER_WITHIN_S) -> bool:
        is_over = self.wait_until(lambda: self.broker_problem or is_done(), wait_s)
        if problem := self.broker_problem:
            raise self._mistake(problem)
        return is_over

    def _keep_event(self, change: Change) -> None:
        if change.what == "event" and change.event:
            self.events.append(change.event)

    def _mistake(self, problem: Words) -> UserError:
        return UserError(f"{self._place}: {problem.in_language(self._site.language)}")
