"""The stated limits of a network's size."""

from microdelta_firmware.errors import MicrodeltaError

MAX_LAYERS = 8
MAX_UNITS = 1024  # rows of a layer
MAX_INPUTS = 4096
MAX_WEIGHTS = 1 << 20


def check_size(shape: list[int]) -> None:
    """Refuse a shape (inputs, then each layer's units) that is past the stated limits."""
    inputs, *units = shape
    weights = sum(a * b for a, b in zip(shape, units, strict=False))
    for what, count, limit in (
        ("layers", len(units), MAX_LAYERS),
        ("inputs", inputs, MAX_INPUTS),
        ("units in a layer", min(units, default=0), MAX_UNITS),
        ("units in a layer", max(units, default=0), MAX_UNITS),
        ("weights", weights, MAX_WEIGHTS),
    ):
        if not 1 <= count <= limit:
            raise MicrodeltaError(
                f"This network would have {count:,} {what}, and the range is 1 to {limit:,}. "
                "Change --hidden or --inputs."
            )
