"""Four patterns of our own making that the delta rule separates and LMS does not.

    python four_patterns.py four_patterns.png

LMS wants a net of exactly +1 from the far pattern, and gives up the near one to get closer to it.
The delta rule's output saturates, so a pattern that is far on the right side costs nothing.
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import microdelta

PATTERNS = np.array([[1, 1], [1, 3], [2, 2], [8, 2]])
CLASSES = np.array(["-", "-", "+", "+"])
RULES = {"lms": "hard_bipolar", "delta": "bipolar"}


def main(picture: str) -> None:
    figure = Figure(figsize=(8, 2.6), layout="constrained")
    x1, x2 = np.meshgrid(np.linspace(0, 9, 450), np.linspace(0, 4, 200))
    for axes, (rule, activation) in zip(figure.subplots(1, 2), RULES.items(), strict=True):
        model = microdelta.train(
            PATTERNS, CLASSES, rule=rule, activation=activation, update="cumulative", bits=16
        )
        title = f"{rule}: {np.sum(model.predict(PATTERNS) == CLASSES)} of 4 right"
        print(title)
        plus = model.predict(np.column_stack([x1.ravel(), x2.ravel()])) == "+"
        axes.contourf(x1, x2, plus.reshape(x1.shape), [-1, 0.5, 2], colors=["#dbe9f6", "#fde6cf"])
        axes.scatter(*PATTERNS[CLASSES == "-"].T, s=70, color="tab:blue", label="class -")
        axes.scatter(
            *PATTERNS[CLASSES == "+"].T, s=90, color="tab:orange", marker="P", label="class +"
        )
        axes.set(title=title, xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
    axes.legend(loc="upper right")
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "four_patterns.png")
