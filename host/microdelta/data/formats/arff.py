"""Weka's attribute-relation files (.arff)."""

import re
from dataclasses import replace
from itertools import dropwhile

from microdelta.data.cells import Spelling
from microdelta.data.table.sheet import NoRows
from microdelta.data.text.delimited import Separated, sample_lines
from microdelta.data.text.layout import Effect, Skip, Unreadable
from microdelta.data.text.lines import Block

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_CELL = re.compile(rf"(?:^|[,\t])\s*+((?:\d++ ++)?(?:{_QUOTED})|[^,\t]*+) *+")
_WEIGHT = re.compile(r",\s*+\{[\d. ]++\}\s*+$")  # of a row, after its values
_NUMERIC = ("numeric", "real", "integer")


def layout(block: Block) -> "Arff | None":
    first = next(dropwhile(_is_comment, block.lines), "")
    return Arff(block) if first.lstrip().lower().startswith("@relation") else None


class Arff(Separated):
    """Rows are rewritten between tabs. Only what is declared numeric is a number."""

    description = "ARFF"

    def __init__(self, block: Block) -> None:
        starts = (i for i, line in enumerate(block.lines) if line.strip()[:5].lower() == "@data")
        start = next(starts, len(block.lines))
        found = [match for match in map(_ATTRIBUTE.match, block.lines[:start]) if match]
        kinds = [match[2].lower() for match in found]
        if any(kind.startswith("relational") for kind in kinds):
            raise Unreadable("has a relational attribute. Save it with a column for each value.")
        rows = [line for line in block.lines[start + 1 :] if not _is_comment(line)]
        if not rows or not found:
            raise NoRows("is an ARFF file with no attributes or no rows.")
        self._header_ends = int(block.numbers[start])
        # What a sparse row leaves out is 0, or the first of the declared values.
        self._zeros = [
            [*_cells(m[2].strip()[1:-1]), ""][0] if m[2][:1] == "{" else "0" for m in found
        ]
        sample = [self._row(line).split("\t") for line in sample_lines(rows)]
        sample = [row for row in sample if len(row) == len(found)] or [self._zeros]
        super().__init__("\t", sample, [_unquoted(match[1]) for match in found])
        self.declare([Spelling(not kind.startswith(_NUMERIC), ".") for kind in kinds])

    def clean(self, block: Block, skip: Skip) -> Block:
        block = block.part(int(block.numbers.searchsorted(self._header_ends, "right")))
        text = "".join(block.lines)
        if not any(mark in text for mark in "%{'\"\t") and "," in text:  # as most are
            return replace(block, lines=[line.replace(",", "\t") for line in block.lines])
        for number, line in block:
            if _is_comment(line):
                skip(number, line, "a comment", Effect.NONE)
        return block.rewritten([None if _is_comment(n) else self._row(n) for n in block.lines])

    def _row(self, line: str) -> str:
        line = _WEIGHT.sub("", line).strip()
        if not line.startswith("{"):
            return "\t".join(_cells(line))
        row = list(self._zeros)
        for cell in filter(None, _CELL.findall(line.strip("{}"))):
            place, _, value = cell.partition(" ")
            if not (place.isdecimal() and len(place) < 9 and int(place) < len(row)):
                return str(cell)  # too short, so it is skipped as damaged
            row[int(place)] = _unquoted(value)
        return "\t".join(row)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("%")


def _cells(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return line.replace("\t", "").split(",") if "," in line else line.split()
    return list(map(_unquoted, _CELL.findall(line)))


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    inner = re.sub(r"\\(.)", r"\1", cell[1:-1]) if cell[:1] in ("'", '"') else cell
    return inner.replace("\t", " ").replace('"', "'")
