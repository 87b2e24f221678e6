"""LabVIEW measurement files (.lvm): a header, then segments that may each have one too."""

from dataclasses import replace

from microdelta.data.cells import Spelling, is_number
from microdelta.data.table.sheet import NoRows
from microdelta.data.text.delimited import Separated, sample_lines
from microdelta.data.text.layout import Skip, Unreadable
from microdelta.data.text.lines import Block

MARK = "LabVIEW Measurement"
X_VALUE = "X_Value"


def layout(block: Block) -> "LabView | None":
    return LabView(block) if block.lines[0].startswith(MARK) else None


class LabView(Separated):
    """Rows are rewritten as a time, the channels and a comment, between tabs."""

    description = "LabVIEW"

    def __init__(self, block: Block) -> None:
        marks = "".join(block.lines[:4])
        self._between = next((mark for mark in "\t;," if mark in marks), "\t")
        fields: dict[str, list[str]] = {}
        for line in block.lines:
            cells = line.split(self._between)
            fields.setdefault(cells[0], cells)
            if cells[0] == X_VALUE:
                break
        else:
            raise Unreadable(f"is a LabVIEW file with no {X_VALUE} line to name its channels.")
        self._heading = _filled(cells)
        # Each channel may have a time of its own. The first serves for all.
        self._kept = [i for i, name in enumerate(self._heading) if name != X_VALUE or i == 0]
        self._special = False
        lines = [line for line in map(self._row, sample_lines(block.lines[len(fields) :])) if line]
        self._special = False
        if not lines:
            raise NoRows("is a LabVIEW file with no rows.")
        names = [self._heading[i].strip() for i in self._kept]
        super().__init__("\t", [line.split("\t") for line in lines], names)
        self.declare([Spelling(name == "Comment", ".") for name in names])
        # A channel's details stand over its values, or one cell on from its own time.
        stated = fields.get("Y_Unit_Label", []) + [""] * len(self._heading)
        self.units = ["s", *(stated[i].strip() for i in self._kept[1:])]
        if fields.get("X_Dimension", ["", "Time"])[1:2] != ["Time"]:
            self.units[0] = ""
        elif not self.sample[0][0]:
            delta = "".join(fields.get("Delta_X", [])[1:2]).replace(",", ".")
            step = Spelling(decimal=".").number(delta)
            self.hertz = 1 / step if step and step > 0 else None

    def clean(self, block: Block, skip: Skip) -> Block:
        """Segments follow on from each other, so their headers part no recordings."""
        rows = list(map(self._row, block.lines))
        return replace(block.rewritten(rows), blanks=block.blanks[:0])

    def _row(self, line: str) -> str | None:
        cells = line.split(self._between)
        if cells[0][:1].isalpha() or cells[0][:1] == "*" or self._special:
            if cells[0].startswith(("***Start_Special", "***End_Special")):
                self._special = cells[0].startswith("***Start")
            if cells[0] == X_VALUE and _filled(cells) != self._heading:
                raise Unreadable("has segments with different channels. Split the file there.")
            return None
        if not line[-1].isdigit() and not any(map(is_number, cells)):
            return None
        cells += [""] * (len(self._heading) - len(cells))
        return "\t".join([cells[i] for i in self._kept]).replace(",", ".").replace('"', "'")


def _filled(cells: list[str]) -> list[str]:
    while not cells[-1].strip():
        cells = cells[:-1]
    return cells
