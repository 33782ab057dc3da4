from pitwatch.engine.core import Engine


class Housekeeping:
    name = "history"

    def attend(self, engine: Engine, now: int) -> None:
        pass

    def status(self) -> object:
        return None

    def close(self) -> None:
        pass
