"""What a head adds to the report."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup


@dataclass(frozen=True)
class Part:
    headline: str  # the figure that the page leads with, such as "96.7% accuracy"
    description: str  # a sentence that says what the model is
    sections: Sequence[Markup]
