"""`microdelta restore`."""

from pathlib import Path

import click

from microdelta.cli import options
from microdelta.cli.output import emit
from microdelta_firmware.errors import MicrodeltaError


@click.command()
@options.model_argument
@click.argument("state_path", metavar="STATE", type=options.FILE)
@click.option("-o", "--output", required=True, type=options.FILE, help="The model file to write.")
@click.option("--labels", metavar="A,B", help="Names for the classes that the firmware has added.")
@options.json_option
def restore(
    model_path: Path, state_path: Path, output: Path, labels: str | None, as_json: bool
) -> None:
    """Make a model of what firmware has learned with MODEL's C export.

    STATE is what the export's save function wrote: its bytes, or those as hexadecimal text.
    """
    from microdelta.model import load
    from microdelta.storage.container import MAX_BYTES

    model = load(model_path)
    try:
        with state_path.open("rb") as file:
            saved = file.read(MAX_BYTES)
    except OSError as error:
        raise MicrodeltaError(f"Cannot open {state_path}: {error.strerror}.") from error
    model = model.restore(saved, labels.split(",") if labels else ())
    options.check_output(output, [model_path, state_path])
    model.save(output)
    emit(
        as_json,
        {"steps": model.steps, "labels": model.labels, "output": output},
        f"Wrote {output}: {model_path.stem} after {model.steps:,} learning steps.",
    )
