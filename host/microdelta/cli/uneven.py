"""What `train` and `eval` lead with where classes are uneven."""

from collections.abc import Iterator, Sequence

from microdelta.cli.output import table
from microdelta.data import Dataset, Label, encode_labels
from microdelta.model import Model
from microdelta.recall import Table, Tally
from microdelta.summary import trade_off


def by_class(tally: Tally | None, labels: Sequence[Label] | None) -> Iterator[str]:
    if tally and labels and tally.is_uneven:
        yield f"{tally.headline(labels)}."
        yield from _indented(tally.table(labels))


def on_samples(model: Model, samples: Dataset) -> tuple[list[str], list[str]]:
    """The lines that go before the accuracy, and those that go after it."""
    if samples.y is None or not (model.labels and samples.labels):
        return [], []
    if not Tally.of(samples.y, samples.y, len(samples.labels)).is_uneven:
        return [], []
    found, labels = encode_labels(model.predict(samples.x), samples.labels)
    tally = Tally.of(found, samples.y, len(labels))
    lead, rarest = list(by_class(tally, labels)), labels[tally.present[0]]
    if not (trades := trade_off(model, samples, rarest)):
        return lead, []
    title = f"With an alarm on the probability of {rarest}, as model.probabilities gives it:"
    return lead, [title, *_indented(trades)]


def _indented(cells: Table) -> Iterator[str]:
    return (f"  {line}" for line in table(*cells))
