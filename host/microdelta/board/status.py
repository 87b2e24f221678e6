"""What a board is, and what it holds."""

from dataclasses import dataclass, replace

from microdelta.board.remote import Loaded, Remote
from microdelta.board.stored import Stored
from microdelta.data import Label
from microdelta_firmware.board.link.calls import CallError
from microdelta_firmware.board.link.session import NeedsStop, explain
from microdelta_firmware.compiler.targets import choose_target


@dataclass(frozen=True)
class ModelStatus:
    name: str
    id: str  # the same for the same model, on any board
    backend: str  # the one that the program got, or else that a load gets now
    steps: int | None  # learned since training; None if it does not load
    labels: list[Label] | None
    recent_score: float | None  # of its latest lessons, each predicted before it was learned
    flash_bytes: int
    problem: str | None  # why it does not load


@dataclass(frozen=True)
class Status:
    port: str
    program: str  # as it was found: "live" if it calls udelta.poll(), "running" or "stopped"
    firmware: str
    machine: str
    backend: str  # the fastest that this firmware runs
    free_ram_bytes: int  # after boot.py; beside a live program, as the next
    free_ram_beside_main_bytes: int  # with main.py's global variables still held
    free_flash_bytes: int
    models: list[ModelStatus]


def survey(remote: Remote) -> Status:
    session, facts = remote.session, remote.session.facts
    if session.live:
        free = beside = session.ask("heap")[0]
    else:
        assert session.program is not None
        free, beside = facts.free_heap, min(session.program.free_heap, facts.free_heap)
    return Status(
        session.line.name,
        str(session.found),
        ".".join(map(str, facts.version)),
        facts.machine,
        choose_target(facts.mpy).backend,
        free,
        beside,
        remote.flash.room()[1],
        [_model_status(remote, stored) for stored in remote.every()],
    )


def _model_status(remote: Remote, stored: Stored) -> ModelStatus:
    name, identity, size = stored.name, stored.record["model"], sum(stored.sizes.values())
    try:
        loaded = _loaded(remote, stored)
    except (CallError, NeedsStop) as error:
        problem = explain(error) if isinstance(error, CallError) else str(error)
        return ModelStatus(
            name, identity, stored.record["backend"], None, None, None, size, problem
        )
    return ModelStatus(
        name, identity, loaded.backend, loaded.steps, loaded.labels, loaded.recent_score, size, None
    )


def _loaded(remote: Remote, stored: Stored) -> Loaded:
    if own := remote.in_use(stored.record):
        return own
    remote.load(stored.record)
    loaded, program = remote.describe(), remote.session.program
    # With the program's memory held, the machine code may not have found room.
    if program and stored.record.get("fallback", "").removesuffix(".mpy") in program.kernels:
        return replace(loaded, backend="bytecode")
    return loaded
