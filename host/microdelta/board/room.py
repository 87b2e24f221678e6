"""Whether a model fits a board and, if not, what would."""

from dataclasses import replace
from itertools import pairwise

from microdelta.board.stored import Stored
from microdelta_firmware.board.bundle import Bundle
from microdelta_firmware.board.link import scripts
from microdelta_firmware.board.link.flash import footprint
from microdelta_firmware.board.link.session import Session
from microdelta_firmware.board.records import saved_files
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.network import Network

LINK_HEAP = 14 * 1024  # the link's code and buffers, beside a model that it runs
_SAVED_HEADER = 512
_REPLAYED_ROWS = 96  # about what learning keeps; it does not shrink with the layers
_MARGIN = 0.65  # on the weights that would fit: smaller layers spend more bytes on each


class CodeDoesNotFitError(MicrodeltaError):
    """On an Xtensa chip, where code needs executable RAM. The model would run as slow bytecode."""

    def __init__(self, bundle: Bundle, where: str) -> None:
        frozen = " Or train it with --learn none." if bundle.record["state_bytes"] else ""
        super().__init__(
            f"This model's code needs {_code_bytes(bundle):,} bytes of executable RAM, and the "
            f"board has too little {where}. No model was changed. Load the model before the "
            f"program makes its large buffers or starts Wi-Fi.{frozen}"
        )


def check_ram(session: Session, bundle: Bundle, network: Network, old: Stored) -> None:
    """The model must load beside the link; and beside main.py, if that is going to load it."""
    bundle = replace(bundle, firmware=(session.facts.platform, session.facts.version))
    record, need = bundle.record, bundle.ram_bytes
    memory, undo = record["memory"], bundle.undo_bytes

    def refusal(free: int, where: str) -> MicrodeltaError:
        shortage = f"RAM, and the board has {max(free, 0):,} {where}"
        return _refusal(shortage, need, free, memory + undo, network)

    if need > (free := session.facts.free_heap - LINK_HEAP):
        raise refusal(free, "to give")
    if (piece := session.run(scripts.largest_piece(memory))) < memory:
        shortage = f"RAM in one piece, and the board's largest is about {piece:,}"
        raise _refusal(shortage, memory, piece, memory, network)
    assert session.program is not None
    room = session.program.code_rooms.get(bundle.folder)
    if "chip" in record and room is not None and _code_bytes(bundle) > room:
        raise CodeDoesNotFitError(bundle, f"({max(room, 0):,}) where main.py loads it")
    free = session.program.free_heap
    if old.deployed and _is_loaded(old, session.program.kernels):
        kernel = old.record["kernel"]
        files = {kernel: bytes(old.sizes.get(kernel, 0))}
        free += replace(bundle, files=files, record=old.record).held_bytes
        if need > free:
            raise refusal(free, "beside the main.py that loads it")
    elif need > free and not session.program.kernels:
        session.notify(
            f"This model needs {need:,} bytes of RAM, and the program that was running leaves "
            f"{free:,}. It will have to free some before it can load the model."
        )


def check_loaded(bundle: Bundle, backend: str) -> None:
    """`backend` is the one that the board has just loaded the model with."""
    if "chip" in bundle.record and backend != bundle.record["backend"]:
        raise CodeDoesNotFitError(bundle, "after boot.py")


def check_flash(
    session: Session, bundle: Bundle, network: Network, old: Stored, sizes: list[int], folders: int
) -> None:
    """There must be room for new files of these `sizes`, and then for both saved states.

    The old model's files count as taken, since they stay until the switch.
    """
    block, free = old.flash.room()
    if not session.has_link:
        sizes, folders = [*sizes, len(scripts.link_module().content)], folders + 2
    unsaved = sum(name not in old.sizes for name in saved_files(bundle.record))
    state = bundle.record["state_bytes"]
    states = [state + _SAVED_HEADER] * unsaved if state else []
    # A file system that copies on write needs a few blocks to work in.
    need = footprint(block, sizes + states, folders + 1)
    if need > free:
        by_weight = sum(states) + sum(
            len(bundle.files[bundle.record[role]])
            for role in ("image", "start", "file")
            if role in bundle.record
        )
        where = f"flash, and the board has {free:,} free"
        raise _refusal(where, need, free, by_weight, network, " Or free some flash.")


def _code_bytes(bundle: Bundle) -> int:
    return len(bundle.files[bundle.record["kernel"]])


def _is_loaded(stored: Stored, kernels: list[str]) -> bool:
    return any(name.removesuffix(".mpy") in kernels for name in stored.files.values())


def _refusal(
    shortage: str, need: int, free: int, by_weight: int, network: Network, more: str = ""
) -> MicrodeltaError:
    """`by_weight` is the part of `need` that is mostly weights."""
    inputs, *hidden, outputs = (len(network.inputs), *(layer.rows for layer in network.layers))
    if network.learns:
        by_weight -= min(_REPLAYED_ROWS * 2 * inputs, by_weight // 2)
    weights = _weights([inputs, *hidden, outputs]) * _MARGIN * (1 - (need - free) / by_weight)
    advice = "Use fewer --inputs" + (", or --learn none." if network.learns else ".")
    for widest in range(max(hidden, default=0), 1, -1):
        smaller = [max(units * widest // max(hidden), 1) for units in hidden]
        if _weights([inputs, *smaller, outputs]) <= weights:
            advice = f"Train with --hidden {','.join(map(str, smaller))}, which would fit."
            break
    return MicrodeltaError(
        f"This model needs {need:,} bytes of {shortage}. No model was changed. {advice}{more}"
    )


def _weights(shape: list[int]) -> int:
    return sum((inputs + 4) * units for inputs, units in pairwise(shape))  # 4: a unit's own bytes
