"""How much data one command takes."""

from microdelta_firmware.errors import MicrodeltaError

LIMITS = {
    "bytes": 1_000_000_000,
    "bytes of spreadsheet, unpacked": 200_000_000,
    "bytes of JSON": 200_000_000,
    "files": 100_000,
    "lines": 10_000_000,
    "rows": 30_000_000,  # half an hour of sound at 16 kHz
    "columns": 5_000,
    "values": 200_000_000,
    "characters in a line": 130_000,  # under the csv module's limit on one field
    "skipped lines": 1_000_000,
}


def check(what: str, count: int, where: object = "The data") -> None:
    if count > LIMITS[what]:
        raise MicrodeltaError(
            f"{where} has more than the limit of {LIMITS[what]:,} {what}. Use a part of it."
        )


def check_table(rows: int, columns: int, where: object = "The data") -> None:
    check("rows", rows, where)
    check("columns", columns, where)
    check("values", rows * columns, where)
