"""The front end for a reading with text in it. The network has an input for each word."""

from typing import Any

from udelta.labels import find_label
from udelta.model import Model


class Part(Model):
    _converts = True

    def _start(self, record: dict[str, Any]) -> None:
        # For each text column, the last first: its place, its words, and the inputs of each.
        self._words = [
            (place, words, [tuple(int(other == word) for other in words) for word in words])
            for place, words in reversed(record["words"])
        ]
        self._columns = self._inputs - sum(len(words) - 1 for _, words in record["words"])

    def _take(self, reading: Any) -> Any:
        """A row that already has a number for each input goes as it is."""
        if type(reading) is not tuple and type(reading) is not list:
            if not isinstance(reading, str) or self._columns > 1:
                return reading
            reading = (reading,)
        if len(reading) != self._columns:
            if len(reading) == self._inputs:
                return reading
            raise ValueError(
                "A reading must have %d values, not %d." % (self._columns, len(reading))
            )
        row = list(reading)
        for place, words, inputs in self._words:
            word = row[place]
            number = words.index(word) if word in words else find_label(words, word)[0]
            if number == len(words):
                raise ValueError(
                    "Value %d of a reading is one of %r, not %r." % (place + 1, words, word)
                )
            row[place : place + 1] = inputs[number]
        return row

    def _worded(self, closure: Any, arity: int) -> Any:
        """A closure of machine code, which takes only numbers, for readings with words."""
        if arity == 1:
            return lambda reading: closure(self._take(reading))
        return lambda reading, wanted: closure(self._take(reading), wanted)
