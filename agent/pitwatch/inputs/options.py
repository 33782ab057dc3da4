"""What a user can tell the file reader when a file could be read in more than one way."""

from dataclasses import dataclass
from datetime import tzinfo


@dataclass(frozen=True)
class FileOptions:
    """None means: work it out from the file, and refuse the file if that is not possible."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None  # "point" or "comma"
    below_limit: str | None = None  # what "<1" counts as: "zero", "half" or "limit"
    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    time_format: str | None = None  # a strptime pattern, "epoch-s", "epoch-ms" or "excel"
    log_timezone: tzinfo | None = None
    repeated_hour: str | None = None  # "first" or "second"
    time_column: str | None = None
    sensor_column: str | None = None
    value_column: str | None = None
