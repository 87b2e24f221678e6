"""Whether a model fits a board and, if not, what would."""

from itertools import pairwise

from microdelta.board.stored import Stored
from microdelta_firmware.bundle import Bundle
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.link import scripts
from microdelta_firmware.link.flash import footprint
from microdelta_firmware.link.session import Session
from microdelta_firmware.network import Network

LINK_HEAP = 14 * 1024  # the link's code and buffers, beside a model that it runs
_SAVED_HEADER = 512
_REPLAYED_ROWS = 96  # about what learning keeps; it does not shrink with the layers
_MARGIN = 0.85  # on an estimate of the weights that would fit


def check_ram(session: Session, bundle: Bundle, network: Network, old: Stored) -> None:
    """The model must load beside the link; and beside main.py, if that is going to load it."""
    memory, need = bundle.record["memory"], bundle.ram_bytes

    def refusal(free: int, where: str) -> MicrodeltaError:
        return _refusal(
            f"RAM, and the board has {max(free, 0):,} {where}", need, free, memory, network
        )

    if need > (free := session.facts.free_heap - LINK_HEAP):
        raise refusal(free, "to give")
    if not session.run(scripts.can_allocate(memory)):
        raise refusal(need - memory // 2, "at a guess, since its free RAM is in smaller pieces")
    assert session.program is not None
    free = session.program.free_heap
    if old.deployed and _is_loaded(old, session.program.kernels):
        kernel = old.record["kernel"]
        free += Bundle({kernel: bytes(old.sizes.get(kernel, 0))}, old.record).ram_bytes
        if need > free:
            raise refusal(free, "beside the main.py that loads it")
    elif need > free and not session.program.kernels:
        session.notify(
            f"This model needs {need:,} bytes of RAM, and the program that was running leaves "
            f"{free:,}. It will have to free some before it can load the model."
        )


def check_flash(
    old: Stored, bundle: Bundle, network: Network, sizes: list[int], folders: int, saved: int
) -> None:
    """There must be room for files of these `sizes`, and then for both saved states.

    The old model's files count as taken, since they stay until the switch. `saved` states exist.
    """
    block, free = old.flash.room()
    state = bundle.record["state_bytes"]
    states = [state + _SAVED_HEADER] * (2 - saved) if state else []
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


def _is_loaded(stored: Stored, kernels: list[str]) -> bool:
    modules = (stored.record.get(role, "") for role in ("kernel", "fallback"))
    return any(module.removesuffix(".mpy") in kernels for module in modules)


def _refusal(
    shortage: str, need: int, free: int, by_weight: int, network: Network, more: str = ""
) -> MicrodeltaError:
    """`by_weight` is the part of `need` that is mostly weights."""
    inputs, *hidden, outputs = (len(network.inputs), *(layer.rows for layer in network.layers))
    if network.learning:
        by_weight -= min(_REPLAYED_ROWS * 2 * inputs, by_weight // 2)
    weights = _weights([inputs, *hidden, outputs]) * _MARGIN * (1 - (need - free) / by_weight)
    advice = "Use fewer --inputs" + (", or --learn none." if network.learning else ".")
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
