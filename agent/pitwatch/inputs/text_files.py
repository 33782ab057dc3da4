"""The rows of a CSV or TSV file, whatever its encoding and separator."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from pitwatch.errors import UserError
from pitwatch.inputs.cells import is_data
from pitwatch.inputs.options import FileOptions

_SEPARATORS = "\t;|,"  # the comma comes last, because it may be a decimal mark
_SAMPLE_BYTES = 1 << 16
_UTF16 = re.compile(rb"\A\xff\xfe|\A\xfe\xff|\0[^\0]\0\n\0")
FIRST_ROWS = 200
MAX_LINE = 2_000_000
_CHARACTERS_AT_ONCE = 1 << 18

Cells = list[list[str]] | NDArray[np.object_]


class Rows(NamedTuple):
    lines: Sequence[int]
    cells: Cells
    share_read: float


class TextFile:
    row_word = "line"

    def __init__(self, path: Path, options: FileOptions) -> None:
        self._path = path
        with path.open("rb") as stream:
            self._encoding = options.encoding or self._detect_encoding(stream)
            stream.seek(0)
            start = stream.read(4 * _SAMPLE_BYTES).decode(self._encoding, "replace")
        start = start.lstrip("\ufeff")
        if "\0" in start.partition("\n")[0]:
            raise self._not_text("it is not")
        if re.match(r"\s*(<[!?a-z]|\{\s*\"|\[\s*[\[{])", start, re.I):
            raise UserError(
                f"{path}: this is HTML, XML or JSON, not a table; "
                "open it in a spreadsheet and save it as CSV or .xlsx"
            )
        self.separator = options.separator or _detect_separator(start)

    def rows(self) -> Iterator[Rows]:
        size = max(1, self._path.stat().st_size)
        line = 1
        with self._path.open("rb") as stream, io.TextIOWrapper(stream, self._encoding) as text:
            try:
                while block := self._whole_lines(text, line):
                    count = block.count("\n")
                    lines: Sequence[int] = range(line, line + count)
                    cells: Cells | None = self._split_plain(block, count) if line > 1 else None
                    if cells is None:
                        lines, cells, count = self._split_csv(block, text, line, count)
                    line += count
                    yield Rows(lines, cells, min(1.0, stream.tell() / size))
            except UnicodeError:
                raise self._not_text(f"from line {line} on, part of it is not") from None

    def _whole_lines(self, text: TextIO, line: int) -> str:
        block = text.read(_CHARACTERS_AT_ONCE if line > 1 else 4096)
        rest = text.readline(MAX_LINE)
        if len(rest) == MAX_LINE:
            line += block.count("\n")
            raise UserError(
                f"{self._path}, line {line}: is over {MAX_LINE:,} characters long; "
                "put each row on a line of its own"
            )
        block = (block if line > 1 else block.lstrip("\ufeff")) + rest
        return block + "\n" if block and not block.endswith("\n") else block

    def _split_plain(self, block: str, count: int) -> NDArray[np.object_] | None:
        """Most of a log is rows of one length without quotes, which split twice as fast."""
        gap = self.separator
        spread = block.replace("\n", f"{gap}\n{gap}")
        if '"' in block or f"{gap} " in spread or block[0] == " ":
            return None
        cells = spread.split(gap)
        width = cells.index("\n")
        if len(cells) - 1 != count * (width + 1) or cells[width :: width + 1].count("\n") != count:
            return None
        return np.fromiter(cells, object, len(cells) - 1).reshape(count, -1)[:, :-1]

    def _split_csv(
        self, block: str, rest: TextIO, line: int, count: int
    ) -> tuple[Sequence[int], list[list[str]], int]:
        """`count` rows, their lines, and how many lines they took, which may reach into `rest`."""
        reader = csv.reader(
            chain(io.StringIO(block), rest),
            delimiter=self.separator,
            skipinitialspace=True,
            strict=True,  # or an unclosed quote would swallow the rest of the file unnoticed
        )
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, count))
        except csv.Error as error:
            raise UserError(
                f"{self._path}, line {self._line_numbers(line, [*rows, []])[-1]}: cannot be split "
                f'into cells ({error}); look for a stray quote (") there'
            ) from None
        if reader.line_num == len(rows):
            return range(line, line + len(rows)), rows, reader.line_num
        return self._line_numbers(line, rows), rows, reader.line_num

    def _line_numbers(self, line: int, rows: list[list[str]]) -> list[int]:
        """Where each row starts, when quoted cells hold line breaks."""
        lines = []
        for row in rows:
            lines.append(line)
            inner = [part for cell in row for part in cell.split("\n")[1:]]
            for part in inner:
                cells = part.split(self.separator)
                if len(cells) >= max(2, len(row)) and any(map(is_data, cells)):
                    raise UserError(
                        f'{self._path}, line {line}: a quote (") opens here and takes in the '
                        "rows below it; remove it"
                    )
            line += 1 + len(inner)
        return lines

    def _detect_encoding(self, stream: BinaryIO) -> str:
        sample = _telling_bytes(stream)
        candidates = _likely_encodings(sample)
        if len(candidates) == 1:
            return candidates[0]
        from charset_normalizer import from_bytes

        best = from_bytes(sample, cp_isolation=candidates, threshold=1).best()
        if best is None:
            raise self._not_text("it is not")
        return best.encoding

    def _not_text(self, subject: str) -> UserError:
        return UserError(
            f"{self._path}: {subject} text in the encoding expected; "
            "name its encoding with --encoding, or save it as UTF-8 CSV or .xlsx"
        )


def _likely_encodings(sample: bytes) -> list[str]:
    """Those that mines use. A log has too few words for the detector to choose from them all."""
    if _UTF16.search(sample):
        return ["utf_16", "utf_16_le", "utf_16_be"]
    with suppress(UnicodeDecodeError):
        sample.decode("utf-8")
        return ["utf-8"]
    # "°C" and an accented letter are single bytes; Chinese and Russian words are runs of them.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if 2 * runs.count(1) > len(runs):
        return ["cp1252"] if re.search(rb"m[\xb2\xb3](?![a-z])", sample) else ["cp1250", "cp1252"]
    return ["gb18030", "cp1251", *(["cp1250"] if max(runs) < 4 else [])]


def _telling_bytes(stream: BinaryIO) -> bytes:
    """The part of a file that shows its encoding, which plain digits and letters do not."""
    start = stream.read(_SAMPLE_BYTES)
    if _UTF16.search(start):
        return start
    stream.seek(0)
    sample = b""
    while len(sample) < 4096 and (block := stream.read(_SAMPLE_BYTES)):
        block += stream.readline(16 * _SAMPLE_BYTES)
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
    return sample


def _detect_separator(start: str) -> str:
    """The one that sets most numbers and times apart. csv.Sniffer is misled by a title."""
    lines = [line[:20_000] for line in re.split(r"[\r\n]+", start)[:FIRST_ROWS]]

    def score(separator: str) -> tuple[int, int]:
        rows = [next(csv.reader([line], delimiter=separator)) for line in lines]
        split = [row for row in rows if len(row) > 1]
        whole = [cell for row in split for cell in row[:20] if not re.search(r"[;|]|\t\S", cell)]
        return sum(map(is_data, whole)), len(split)

    scores = {separator: score(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if any(scores[best]) else ","
