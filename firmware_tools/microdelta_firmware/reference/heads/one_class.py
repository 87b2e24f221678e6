"""How strange a row is, and the alarm."""

import numpy as np

from microdelta_firmware.model.features.base import LOG_BITS
from microdelta_firmware.model.heads import one_class as head
from microdelta_firmware.model.heads.one_class import OneClass
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.tables import ONE_BITS
from microdelta_firmware.reference.forward import activate, clip
from microdelta_firmware.reference.heads.base import HeadReference, Wanted
from microdelta_firmware.reference.held import held
from microdelta_firmware.reference.logarithms import log2
from microdelta_firmware.reference.memory import Memory

BLOCK_TERMS = 1 << 16  # worked on at a time: they stay in the cache


class OneClassReference(HeadReference):
    """`strangeness` and `predict` take rows in their order: the running mean goes on."""

    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        assert isinstance(memory.network.head, OneClass)
        self.constants = memory.network.head
        self.held = held(memory, self.constants.state(memory.network.layers))
        self.centres = self.held["centres"][:, : self.outputs]
        self.gains, self.radii = self.held["gains"][: self.outputs], self.held["radii"]
        # `carried` is the running mean of strangeness over `typical`, with steady_bits more.

    def count(self, name: str) -> int:
        return self.memory.count.get(name, int(self.held[name][0]))

    def row(self, x: Ints) -> Ints:
        """What the prototypes are compared with."""
        return activate(self.last, self.scores(x)) if self.memory.network.layers else x

    def terms(self, row: Ints) -> Ints:
        """(..., prototypes in use, values): each difference, in 16ths of a deviation."""
        apart = np.abs(row[..., None, :].astype(np.int32) - self.centres[: self.count("used")])
        terms: Ints = np.minimum((apart * self.gains) >> head.GAIN_BITS, self.constants.term_limit)
        return terms

    def distances(self, row: Ints) -> Ints:
        """(..., prototypes in use). Each value adds 1, so that a repeat has a logarithm."""
        terms = self.terms(row)
        squares = np.einsum("...j,...j->...", terms, terms).astype(np.int64)
        return log2(squares + self.outputs) + self.count("level")

    def slack(self) -> Ints:
        radii = self.radii[: self.count("used")].astype(np.int64)
        return clip(radii - (self.count("typical") + head.TOLERANCE), 0, head.MOST_SLACK)

    def least_distances(self, x: Ints) -> Ints:
        """Less the slack, for each of a batch of inputs."""
        blocks = np.array_split(x, 1 + len(x) * self.centres.size // BLOCK_TERMS)
        slack = self.slack()
        return np.concatenate([(self.distances(self.row(b)) - slack).min(axis=-1) for b in blocks])

    def strangeness(self, x: Ints) -> Ints:
        """Q14, with 1 at the threshold; 0 until the model is ready."""
        if self.count("waiting"):
            return np.zeros(x.shape[:-1], np.int64)
        excess = self.least_distances(np.atleast_2d(x)) - self.count("threshold")
        if self.constants.steady_bits:
            excess = np.array([self._steady(each) for each in excess.tolist()], np.int64)
        bits, reach = LOG_BITS + 1, 2 * head.OCTAVE * head.SCORE_OCTAVES
        octaves, part = np.divmod(clip(excess, -reach, reach), 1 << bits)
        mantissa = ((1 << bits) + part) << (ONE_BITS + head.SCORE_OCTAVES - bits)
        scores: Ints = (mantissa >> (head.SCORE_OCTAVES - octaves)).reshape(x.shape[:-1])
        return scores

    def predict(self, x: Ints) -> Ints:
        """1 for an alarm."""
        return (self.strangeness(x) > 1 << ONE_BITS).astype(np.int64)

    def unusual(self, x: Ints) -> Ints:
        """The value of a row that is farthest from its nearest prototype; the first of equals."""
        if not self.count("used"):
            return np.zeros(x.shape[:-1], np.int64)
        row = self.row(x)
        nearest = self.distances(row).argmin(axis=-1)
        terms = np.take_along_axis(self.terms(row), nearest[..., None, None], axis=-2)
        return np.asarray(terms[..., 0, :].argmax(axis=-1))

    def aims(self, wanted: Wanted, off: int, on: int) -> Ints:
        raise NotImplementedError("a one-class model learns by no gradient")

    def _steady(self, excess: int) -> int:
        bits, margin = self.constants.steady_bits, self.count("threshold") - self.count("typical")
        self.carried += min(excess, head.STEADY_CAP) + margin - (self.carried >> bits)
        mean = (self.carried >> bits) - margin
        return max(mean, excess) if mean > 0 or excess > head.GROSS else mean
