"""The topics of one site."""


class Topics:
    def __init__(self, site_id: str) -> None:
        root = f"mine/{site_id}"
        self.sensors = f"{root}/sensors/"
        self.signals = f"{root}/signals/"
        self.alarms = f"{root}/alarms/"
        self.events = f"{root}/events"
        self.status = f"{root}/status"
        self.commands = f"{root}/commands"
        self.models = f"{root}/models/"
