"""The training and quantizing settings that leave a model fit to go on learning on a board."""

from typing import NamedTuple

WEIGHT_DECAY = 0.3  # of AdamW; small weights leave a few on-board steps able to move the outputs
LABEL_SMOOTHING = 0.1  # keeps the logits close together, so that a wrong one can be overtaken
INPUT_CLIP = 4.0  # deviations from the mean, beyond which an input saturates
TARGET_CLIP = 8.0  # the same for a regression's outputs
WEIGHT_HEADROOM = 2.0  # how far learning may take a weight, as a multiple of the largest trained
ACTIVATION_HEADROOM = 2.0  # the same for a hidden unit's output
SPARE_CLASSES = 2

RATE = 0.01  # the plain rules' c on a board, for a model that was not trained with one
ERROR_CLIP = 2.0  # of an output under the default rule; for a regression, in deviations
REPLAY_ROWS = 56
KEPT_SHARE = 4 / 7  # of them stand for the training data; the others hold the newest samples
REPLAY_BYTES = 16384  # long rows get fewer, down to half as many
EXAMPLES = 8  # further rows at most, for each class that is taught on the board


class Shares(NamedTuple):
    """How far a full step of the default rule moves the outputs' sums, for an error of 1."""

    last: float  # through the last layer
    hidden: float  # through all the others together
    alone: float  # through the last layer, when no other learns
    bias: float  # a bias counts as this many inputs
    size: float  # the root mean square of an input, in counts of its coarsened copy
    floor: float = (
        0.0  # of the first layer's usual energy, added so that a tiny u gets no huge step
    )

    def slower(self, times: float) -> "Shares":
        return self._replace(
            last=self.last / times, hidden=self.hidden / times, alone=self.alone / times
        )


# With less for the bias, centred steps let hidden units drift out of range over a long life.
CLASS_SHARES = Shares(last=0.6, hidden=3.4, alone=3.0, bias=6.0, size=10.0, floor=0.025)
CLASS_MARGIN = 2.2  # between two softmax sums: a lead that needs no step
CONFIDENT_ROWS = 120  # trained on n times as many, a network starts from an nth of the full pace
OVERFIT = 0.3  # a network that did this much worse on held-out rows has little to lose
REGRESSION_SHARES = Shares(last=0.95, hidden=0.25, alone=1.0, bias=7.0, size=2.5)
