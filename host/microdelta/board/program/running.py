"""One run of a program under test, from a folder that is there only meanwhile."""

import time
from posixpath import dirname, join, relpath

from microdelta.backups import backup_folder
from microdelta.board.program.outcome import Outcome, ProgramFailed
from microdelta.board.program.package import Package
from microdelta.board.program.snapshot import Snapshot
from microdelta_firmware.board.link import scripts
from microdelta_firmware.board.link.flash import Flash
from microdelta_firmware.board.link.session import Session
from microdelta_firmware.errors import MicrodeltaError
from udelta.rig import EVENT

SECONDS = 60
MOST_OUTPUT_BYTES = 32 << 20
_CLEAN_UP_SECONDS = 2  # for its `finally` blocks, once a feed has ended
_FOLDER = "test"  # in udelta's
_END = b', "end", null, null]'  # of the event
_FINISHED = b"\x04>"  # the raw REPL's, behind any traceback
_LAST_LINES = 10


def run(
    session: Session,
    package: Package,
    seconds: float,
    restore: bool,
    known: dict[tuple[str, int], bytes],
) -> Outcome:
    if not isinstance(seconds, int | float) or not seconds > 0:
        raise MicrodeltaError(f"seconds cannot be {seconds!r:.40}. Give a time above 0.")
    root, lacked = session.attempt(lambda: _look(session))
    snapshot = session.attempt(lambda: _take_snapshot(session, root, known)) if restore else None

    def tidy() -> None:
        session.refresh()
        flash = Flash(session)
        if _FOLDER in flash.sizes():
            flash.remove_folder(_FOLDER)
        if snapshot:
            snapshot.restore()

    tries = 0

    def work() -> tuple[bytes, bytes, bool]:
        nonlocal tries
        tries += 1
        if tries > 1 or _FOLDER in Flash(session).sizes():
            tidy()
        _send(session, package)
        return _listen(session, seconds)

    try:
        output, traceback, in_time = session.attempt(work)
    finally:
        try:
            session.attempt(tidy)
        except BaseException:
            _set_aside(session, snapshot)
            raise
        if lacked:
            session.attempt(lambda: session.uninstall_link(lacked))
    outcome = Outcome.of(output)
    if traceback or not in_time:
        raise ProgramFailed(_failure(package, outcome, traceback, in_time, seconds), outcome)
    return outcome


def _look(session: Session) -> tuple[str, list[str]]:
    """The board's working folder, and the folders that the link will have to make."""
    session.need_stop("A program under test needs the board to itself.")
    root, lacked = session.run(scripts.lacking(session.facts.folder))
    return root, lacked


def _take_snapshot(session: Session, root: str, known: dict[tuple[str, int], bytes]) -> Snapshot:
    session.call("list", session.facts.folder)  # installs the link
    return Snapshot(Flash(session, root), relpath(session.facts.folder, root), known)


def _send(session: Session, package: Package) -> None:
    flash = Flash(session)
    for folder in sorted({dirname(join(_FOLDER, path)) for path in package.files}):
        flash.make_folder(folder)
    for path, content in package.files.items():
        flash.write(join(_FOLDER, path), content, lambda count: None)


def _listen(session: Session, seconds: float) -> tuple[bytes, bytes, bool]:
    """What the program printed, its traceback, and whether it ended in time."""
    session.refresh()
    folder = join(session.facts.folder, _FOLDER)
    session.run(f"import sys;r=sys.path.insert(0,{folder!r})")
    session.repl.send(scripts.COLLECT_AS_USUAL)
    start = f"import sys,rig_main;rig_main.run(sys.path[0],{session.watchdog})\x04"
    session.line.write(start.encode())
    said, fed_all, deadline = bytearray(), False, time.monotonic() + seconds
    while not said.endswith(_FINISHED) and len(said) < MOST_OUTPUT_BYTES:
        if time.monotonic() > deadline:
            break
        seen = max(len(said) - len(_END), 0)
        said += session.line.read()
        if not fed_all and said.find(_END, seen) >= 0:
            fed_all, deadline = True, time.monotonic() + _CLEAN_UP_SECONDS
    finished = said.endswith(_FINISHED)
    if not finished and fed_all:  # a bare `except:` has swallowed the end
        return bytes(said[len(b"OK") : said.rfind(EVENT.encode(), 0, said.find(_END))]), b"", True
    if not finished:
        said += session.repl.interrupt()
    output, traceback, _ = (bytes(said).removeprefix(b"OK") + b"\x04\x04").split(b"\x04", 2)
    return output, traceback, finished


def _failure(
    package: Package, outcome: Outcome, traceback: bytes, in_time: bool, seconds: float
) -> str:
    lines = traceback.decode(errors="replace").splitlines()
    lines = [line for line in lines if not line.startswith(('  File "<stdin>"', '  File "rig"'))]
    what = "raised an exception"
    if not in_time:
        what = f"had not used up its readings after {seconds:g} s. Give more `seconds`, or see here"
    last = ["It last printed:", *outcome.printed[-_LAST_LINES:]] if outcome.printed else []
    return "\n".join([f"{package.name} {what}:", *lines, *last])


def _set_aside(session: Session, snapshot: Snapshot | None) -> None:
    """The files cannot be put back, and the program may have changed any of them."""
    if snapshot and snapshot.contents:
        folder = backup_folder() / f"files-{time.strftime('%Y%m%d-%H%M%S')}"
        for path, content in snapshot.contents.items():
            if (copy := folder / path).resolve().is_relative_to(folder.resolve()):
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)
        session.notify(f"The board's files could not be put back. They are kept in {folder}")
