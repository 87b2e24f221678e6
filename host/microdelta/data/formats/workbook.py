"""Excel workbooks."""

import csv
import io
import warnings
import zipfile
from pathlib import Path
from typing import Any

from microdelta.data import limits
from microdelta_firmware.errors import MicrodeltaError

SUFFIXES = (".xlsx", ".xlsm")


def sheet_as_csv(path: Path, data: bytes) -> tuple[bytes, str]:
    """The first visible sheet that holds a table of numbers, one line for each of its rows."""
    import openpyxl

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.check("bytes of spreadsheet, unpacked", unpacked, path)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            best = max(sheets, key=_looks_like_data)
            text = io.StringIO()
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            rows = list(best.iter_rows(values_only=True))
    except MicrodeltaError:
        raise
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own checks through
        raise MicrodeltaError(
            f"{path} is not a readable .xlsx workbook ({error}). Save it again, or as CSV."
        ) from error
    width = max(map(len, rows), default=0)
    limits.check("values", width * len(rows), path)
    for row in rows:
        cells = [cell.replace("\n", " ") if isinstance(cell, str) else cell for cell in row]
        writer.writerow(cells + [None] * (width - len(cells)))
    others = f", the only one read of {len(sheets)}" if len(sheets) > 1 else ""
    return text.getvalue().encode("utf-8"), f"sheet {best.title}{others}"


def _looks_like_data(sheet: Any) -> bool:
    sheet.reset_dimensions()  # some programs store wrong ones
    rows = sheet.iter_rows(max_row=100, values_only=True)
    return sum(any(isinstance(cell, int | float) for cell in row) for row in rows) >= 4
