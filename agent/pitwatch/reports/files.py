"""Write a report to a file, whole or not at all."""

from pathlib import Path

from pitwatch.csv_output import destination
from pitwatch.reports.document import Report
from pitwatch.reports.page import as_page
from pitwatch.reports.workbook import as_workbook
from pitwatch.words import Language

FORMATS = {"html": as_page, "xlsx": as_workbook}


def write_report(report: Report, language: Language, file_format: str, out: Path) -> None:
    content = FORMATS[file_format](report, language)
    with destination(out) as stream:
        stream.buffer.write(content)
