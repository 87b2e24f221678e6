"""One self-contained HTML page about a model."""

from microdelta.data import Dataset
from microdelta.model import Model, Progress
from microdelta.report.boards import board_costs
from microdelta.report.heads import head_part
from microdelta.report.sections import section


def render(model: Model, samples: Dataset, name: str, progress: Progress | None = None) -> str:
    """The page for labelled rows from `data.for_model`, cut into windows if the model has them."""
    part = head_part(model, samples)
    page = section(
        "page",
        name=name,
        headline=part.headline,
        description=part.description,
        rows=len(samples),
        unit=model.feed.SAMPLES,
        steps=model.steps,
        inputs=model.inputs,
        notes=samples.notes,
        sections=[*part.sections, board_costs(model, progress)],
    )
    return str(page)
