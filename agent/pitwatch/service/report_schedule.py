from pitwatch.engine.core import Engine


class ReportSchedule:
    name = "reports"

    def attend(self, engine: Engine, now: int) -> None:
        pass

    def status(self) -> object:
        return None

    def close(self) -> None:
        pass
