"""What a board is, and what it holds."""

from dataclasses import dataclass

from microdelta.board.remote import Remote
from microdelta.board.stored import Stored
from microdelta.data import Label
from microdelta_firmware.board.link.calls import CallError
from microdelta_firmware.board.link.session import explain
from microdelta_firmware.compiler.targets import choose_target


@dataclass(frozen=True)
class ModelStatus:
    name: str
    backend: str  # the one that the program got, or else that a load gets now
    steps: int | None  # learned since training; None if it does not load
    labels: list[Label] | None
    flash_bytes: int
    problem: str | None  # why it does not load


@dataclass(frozen=True)
class Status:
    port: str
    program: str  # as it was found: "live" if it calls udelta.poll(), "running" or "stopped"
    firmware: str
    machine: str
    backend: str  # the fastest that this firmware runs
    free_ram_bytes: int  # after boot.py
    free_ram_beside_main_bytes: int  # with main.py's global variables still held
    free_flash_bytes: int
    models: list[ModelStatus]


def survey(remote: Remote) -> Status:
    session, facts = remote.session, remote.session.facts
    assert session.program is not None
    return Status(
        session.line.name,
        str(session.found),
        ".".join(map(str, facts.version)),
        facts.machine,
        choose_target(facts.mpy).backend,
        facts.free_heap,
        min(session.program.free_heap, facts.free_heap),
        remote.flash.room()[1],
        [_model_status(remote, stored) for stored in remote.every()],
    )


def _model_status(remote: Remote, stored: Stored) -> ModelStatus:
    record, size = stored.record, sum(stored.sizes.values())
    try:
        remote.load(record)
    except CallError as error:
        return ModelStatus(stored.name, record["backend"], None, None, size, explain(error))
    loaded = remote.describe()
    # With the program's memory held, the machine code may not have found room.
    assert remote.session.program is not None
    fell_back = record.get("fallback", "").removesuffix(".mpy") in remote.session.program.kernels
    backend = "bytecode" if fell_back else loaded.backend
    return ModelStatus(stored.name, backend, loaded.steps, loaded.labels, size, None)
