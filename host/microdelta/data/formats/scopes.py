"""Oscilloscopes' CSV with settings beside the readings, as Tektronix and LeCroy write it.

Each channel takes six columns: a setting's name, value and unit, the time, the reading, nothing.
"""

from microdelta.data.cells import is_number
from microdelta.data.text.delimited import Separated, sample_lines, split
from microdelta.data.text.layout import Skip
from microdelta.data.text.lines import Block

TIME, READING, CHANNEL_WIDTH = 3, 4, 6
SETTING_LINES = 30


def layout(block: Block) -> "SideNotes | None":
    if block.lines[0].lstrip('"').startswith("Record Length"):
        for separator in "\t;,":
            cells = split(block.lines[0], separator)
            if len(cells) > READING and is_number(cells[TIME]) and is_number(cells[READING]):
                return SideNotes(block, separator)
    return None


class SideNotes(Separated):
    description = "an oscilloscope's, with settings beside the readings"

    def __init__(self, block: Block, separator: str) -> None:
        self._between = separator
        top = [split(line, separator) for line in block.lines[:SETTING_LINES]]
        starts = range(0, len(top[0]) - READING, CHANNEL_WIDTH)
        self._kept = [TIME, *(start + READING for start in starts)]
        settings = [{row[i]: row[i + 1] for row in top if len(row) > i + 1} for i in starts]
        names = [each.get("Source", f"CH{n + 1}").strip() for n, each in enumerate(settings)]
        rows = [self._row(line).split("\t") for line in sample_lines(block.lines)]
        super().__init__(
            "\t", [row for row in rows if len(row) == len(self._kept)], ["time", *names]
        )
        self.units = ["s", *(each.get("Vertical Units", "").strip() for each in settings)]

    def clean(self, block: Block, skip: Skip) -> Block:
        return block.rewritten(list(map(self._row, block.lines)))

    def _row(self, line: str) -> str:
        cells = split(line, self._between)
        return "\t".join([cells[i].replace("\t", " ") for i in self._kept if i < len(cells)])
