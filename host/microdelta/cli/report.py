"""`microdelta report`."""

from pathlib import Path

import click

from microdelta.cli import options
from microdelta.cli.inputs import load_samples
from microdelta.cli.output import emit, progress
from microdelta.files import write_atomically
from microdelta.model import load
from microdelta.report import render


@click.command()
@options.model_argument
@options.data_argument
@click.option("-o", "--output", required=True, type=options.FILE, help="The HTML file to write.")
@options.missing_option
@options.json_option
def report(
    model_path: Path, paths: tuple[Path, ...], output: Path, missing: tuple[str, ...], as_json: bool
) -> None:
    """Write one self-contained HTML page: scores, errors, saturation, and cost on each board."""
    model = load(model_path)
    options.check_output(output, [model_path, *paths], "web page")
    samples = load_samples(model, paths, missing)
    with progress("Measuring on each board") as advance:
        page = render(model, samples, model_path.stem, advance)
    write_atomically(output, page.encode(errors="replace"))
    emit(as_json, {"rows": len(samples), "output": output}, f"Saved {output}.")
