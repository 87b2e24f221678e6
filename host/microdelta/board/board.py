"""All that can be done with a board."""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypeVar

from numpy.typing import NDArray

from microdelta.board import (
    asking,
    backups,
    deploying,
    learning,
    program,
    status,
    swapping,
    timing,
    verifying,
    watching,
)
from microdelta.board.remote import Remote
from microdelta.board.rows import Rows
from microdelta.board.stored import Stored
from microdelta.model import Model, Progress
from microdelta_firmware.board.bundle import check_name
from microdelta_firmware.board.link.port import open_line
from microdelta_firmware.board.link.session import Manners, Session
from microdelta_firmware.board.records import saved_files
from microdelta_firmware.compiler.targets import BACKENDS
from microdelta_firmware.errors import MicrodeltaError

T = TypeVar("T")

DEFAULT_NAME = "model"


def _print_note(note: str) -> None:
    print(f"microdelta: {note}", file=sys.stderr)


def _print_line(line: str) -> None:
    print(line, file=sys.stderr)


def connect(
    port: str | None = None,
    *,
    backend: str | None = None,
    stop: bool | None = None,
    start: bool = False,
    notify: Callable[[str], None] = _print_note,
    printed: Callable[[str], None] = _print_line,
) -> "Board":
    """Reach a board. Closing leaves it as it was found: its program running, or not.

    `port` is a device, a pyserial URL, "sim" or "sim:DIR"; by default the one board attached.
    `backend` makes `deploy` use "native", "viper" or "bytecode" in place of the fastest.
    A program that calls `udelta.poll()` runs on, and `printed` is given each line that it prints.
    Any other is stopped, with its learning saved, only if `stop` is true; None asks on a terminal.
    `start` runs main.py on closing even if it was not running.
    `notify` is given each line that a user should see, such as where a backup went.
    """
    if backend not in (None, *BACKENDS):
        raise MicrodeltaError(f"There is no backend {backend!r}. Choose {', '.join(BACKENDS)}.")
    with ExitStack() as stack:
        line = stack.enter_context(open_line(port))
        if stop is None and line.is_sim:  # its program began with this command
            stop = True
        manners = Manners(bool(stop), asking.ask if stop is None else asking.refuse, start, printed)
        session = Session(line, notify, manners)
        stack.callback(session.close)
        session.attempt(lambda: None)
        return Board(session, backend, stack.pop_all())


class Board:
    """X and y are as for `Model`. The model given must be the one deployed, and never changes.

    Without a `name`, that is whichever model on the board equals it.
    """

    def __init__(self, session: Session, backend: str | None, resources: ExitStack) -> None:
        self._remote = Remote(session)
        self._backend = backend
        self._files_seen: dict[tuple[str, int], bytes] = {}
        self._resources: ExitStack | None = resources

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Start the board's main.py again if it was stopped for us, and free the port."""
        if self._resources:
            resources, self._resources = self._resources, None
            resources.close()

    def stop(self) -> None:
        """Stop a program that polls, too, until closing. That needs leave, as any stop does."""
        self._do(lambda: self._remote.session.need_stop("The board's program is to be stopped."))

    def deploy(
        self,
        model: Model,
        name: str = DEFAULT_NAME,
        *,
        force: bool = False,
        progress: Progress | None = None,
    ) -> deploying.Deployment:
        """Install a model for `udelta.load(name)`. Cut short, it leaves the old model or the new.

        What the board has learned is kept if the model is the same, and backed up here if not.
        Replacing a model that has other inputs or another task needs `force`.
        """
        _check_model(model)
        check_name(name)
        return self._do(
            swapping.Swapper(self._remote, model, name, self._backend, progress, force).run
        )

    def predict(
        self, model: Model, X: Any, *, name: str | None = None, progress: Progress | None = None
    ) -> NDArray[Any]:
        """As `Model.predict`, by the board with all that it has learned."""
        rows = Rows.of(_check_model(model), X)

        def work() -> NDArray[Any]:
            self._remote.open(model, name)
            return self._remote.run(model, rows, progress=progress).answers

        return self._do(work)

    def learn(
        self,
        model: Model,
        X: Any,
        y: Any,
        *,
        name: str | None = None,
        every: int = 1,
        progress: Progress | None = None,
    ) -> NDArray[Any]:
        """As `Model.learn`, on the board, which saves at the end: it learns all rows or none."""
        X = _check_model(model).feed.measured(X, y)
        lesson = learning.Lesson(self._remote, model, name, X, y, every, progress)
        return self._do(lesson.run)

    def verify(
        self,
        model: Model,
        X: Any,
        y: Any = None,
        *,
        name: str | None = None,
        steps: int = verifying.STEPS,
        progress: Progress | None = None,
    ) -> verifying.Verification:
        """Compare the board with the host, bit for bit, from the board's present state.

        Each row is predicted; then both learn up to `steps` rows, which the board does not keep.
        Without y, the answers that they learn are made up.
        """
        rows = Rows.of(_check_model(model), X)
        return self._do(
            lambda: verifying.verify(self._remote, model, name, rows, y, steps, progress)
        )

    def bench(self, model: Model, *, name: str | None = None) -> timing.Timing:
        """Time the calls that a program on the board makes. Its saved state does not change."""
        return self._do(lambda: timing.measure(self._remote, _check_model(model), name))

    def pull(self, name: str = DEFAULT_NAME) -> Model:
        """The model as the board holds it, with all that it has learned."""
        return self._do(lambda: self._remote.pull(self._remote.find(name)))

    def watch(
        self, name: str = DEFAULT_NAME, *, rows: int | None = None, seconds: float | None = None
    ) -> watching.Watch:
        """Each prediction that the running program makes, as it happens, up to either limit."""
        self._check_open()
        return watching.Watch(self._remote, name, rows, seconds)

    def teach(
        self,
        name: str,
        answer: Any = None,
        *,
        count: int = 1,
        seconds: float = watching.TEACH_SECONDS,
        progress: Progress | None = None,
    ) -> int:
        """Have the running program learn `answer` for the next `count` readings that it predicts
        on, and save. Each may take `seconds` to come. Returns the steps learned in all.
        """
        return self._do(watching.Teaching(self._remote, name, answer, count, seconds, progress).run)

    def run(
        self,
        main: str | os.PathLike[str],
        *,
        feed: program.Inputs | None = None,
        adc: program.Inputs | None = None,
        pins: program.Inputs | None = None,
        i2c: program.Inputs | None = None,
        uart: program.Inputs | None = None,
        seconds: float = program.SECONDS,
        restore: bool = True,
    ) -> program.Outcome:
        """Run the file `main` on the board, on recorded readings, until they are used up.

        `feed` gives the values of its functions by name, and the others those of its inputs. Its
        outputs are noted and not driven. Unless `restore` is false, the board's files are put back.
        """
        self._check_open()
        inputs = {"function": feed, "adc": adc, "pin": pins, "i2c": i2c, "uart": uart}
        package = program.package(Path(main), inputs)
        return program.run(self._remote.session, package, seconds, restore, self._files_seen)

    def status(self) -> status.Status:
        return self._do(lambda: status.survey(self._remote))

    def reset(self, name: str = DEFAULT_NAME) -> Path | None:
        """Go back to what was deployed. Returns the backup of what was learned, if anything was."""
        keeper = backups.Keeper(self._remote.session.notify)

        def work() -> Path | None:
            self._remote.save_own(self._remote.find(name))
            stored = self._remote.find(name)
            stored.pull()  # which refuses a model that is damaged
            keeper.keep(stored, staying=stored.sizes.keys() - saved_files(stored.record))
            self._remote.unload()
            if stored.record["state_bytes"] and self._remote.in_use(stored.record):
                self._remote.ask("reset", stored.folder)
            else:
                stored.forget_learning()
            return keeper.path

        return self._do(work)

    def remove(self, name: str = DEFAULT_NAME, *, force: bool = False) -> Path | None:
        """Delete a model. Returns the backup of what it had learned, if anything.

        One that is too damaged for a backup needs `force`.
        """
        keeper = backups.Keeper(self._remote.session.notify, force)
        begun = False

        def work() -> Path | None:
            nonlocal begun
            stored = Stored.named(self._remote.flash, name, self._remote.session.notify)
            if not stored.sizes and not begun:
                raise self._remote.missing(name)
            if self._remote.own(name):
                self._remote.session.need_stop(f"The board's program is using {name!r}.")
            keeper.keep(stored)
            self._remote.unload()
            begun = True
            stored.delete()
            return keeper.path

        return self._do(work)

    def _do(self, work: Callable[[], T]) -> T:
        self._check_open()
        remote = self._remote
        result = remote.session.attempt(work)
        if remote.session.live:
            remote.session.attempt(remote.unload)  # the program gets its RAM back
        return result

    def _check_open(self) -> None:
        if self._resources is None:
            raise MicrodeltaError("This board has been closed. Call microdelta.connect() again.")


def _check_model(model: Model) -> Model:
    if not isinstance(model, Model):
        raise MicrodeltaError(
            f"Give a Model, as microdelta.train and microdelta.load return, not {model!r:.40}."
        )
    return model
