"""All that a model is made of, to and from its file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from microdelta.data import Conventions, Label
from microdelta.data.cells import Spelling
from microdelta.storage import container, conventions, training, version1
from microdelta.training.floats import FloatNetwork
from microdelta.training.history import History
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules.handbook import CHANGE_LIMIT
from microdelta_firmware.model.state import initial_state
from microdelta_firmware.model.stored import Fields, Stored, read_part, require


@dataclass(eq=False, repr=False)
class Contents:
    network: Network  # as it was trained
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    labels: tuple[Label, ...] | None  # with those added by learning; None if it has no classes
    state: bytes = b""  # all that learning changes. Left out, it is that of the trained network
    floats: FloatNetwork | None = None  # None once the model has learned, or was pulled
    history: History = field(default=History())
    missing: tuple[str, ...] = ()  # the values that stood for no reading in the training files
    conventions: Conventions = field(default_factory=Conventions)
    pending: bytes = b""  # updates that a board has gathered with `accumulate`, and not applied

    @property
    def value_names(self) -> tuple[str, ...]:
        """Of what the network is given: the inputs, or a window's features."""
        return self.network.front.input_names(self.inputs + self.targets)

    @property
    def missing_numbers(self) -> tuple[float, ...]:
        """Those of `missing` that an array can hold."""
        values = (Spelling(decimal=".").number(text) for text in self.missing)
        return tuple(value for value in values if value is not None and math.isfinite(value))

    def to_bytes(self, floats: bool = True) -> bytes:
        """The model file. The same model always gives the same bytes."""
        learned = b"" if self.state == initial_state(self.network) else self.state
        return container.encode(
            {
                "network": self.network.stored(),
                "inputs": self.inputs,
                "targets": self.targets,
                "labels": self.labels,
                "state": np.frombuffer(learned, np.int8),
                "floats": training.stored_floats(self.floats) if floats and self.floats else None,
                "history": training.stored_history(self.history),
                "missing": self.missing,
                "conventions": conventions.stored(self.conventions),
                **({"pending": np.frombuffer(self.pending, "<i4")} if self.pending else {}),
            }
        )

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "This file") -> Self:
        """A model file of any version so far. Messages call it `name`."""
        return container.decode(content, name, cls._of_version)

    @classmethod
    def from_board(
        cls, content: bytes, state: bytes, labels: Sequence[Label] | None, name: str = "This file"
    ) -> Self:
        """A board's model file, with the state that it has learned in that file's version."""

        def learned(stored: Stored) -> Stored:
            known = stored["labels"] and list(labels or ())
            return {
                **stored,
                "state": np.frombuffer(state, np.int8),
                "labels": known,
                "floats": None,
            }

        return container.decode(
            content, name, lambda version, stored: cls._of_version(version, learned(stored))
        )

    @classmethod
    def _of_version(cls, version: int, stored: Stored) -> Self:
        return read_part(version1.migrate(stored) if version == 1 else stored, cls._read)

    @classmethod
    def _read(cls, fields: Fields) -> Self:
        labels = tuple(fields.items("labels")) if fields.has("labels") else None
        require(all(isinstance(label, Label) for label in labels or ()))
        network = fields.part("network", Network.read)
        pending = b""
        if fields.has("pending"):
            gathered = fields.integer_array("pending")
            pending = gathered.astype("<i4").tobytes()
            require(len(pending) == network.rule.gather_bytes(network))
            require(np.abs(gathered).max() <= CHANGE_LIMIT)
        return cls(
            network=network,
            pending=pending,
            inputs=fields.texts("inputs"),
            targets=fields.texts("targets"),
            labels=labels,
            state=fields.integer_array("state").astype(np.int8).tobytes(),
            floats=fields.part("floats", training.read_floats) if fields.has("floats") else None,
            history=fields.part("history", training.read_history),
            missing=fields.texts("missing"),
            conventions=(
                fields.part("conventions", conventions.read)
                if fields.has("conventions")
                else Conventions()
            ),
        )
