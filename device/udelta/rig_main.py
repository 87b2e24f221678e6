"""Starting a user's program under test, with the stand-ins in place."""

import sys
from typing import Any

from udelta import rig, rig_machine, rig_time
from udelta.taps import tap

FEED_FUNCTION = "_microdelta_take"  # what a fed function in the program calls


def run(folder: str, watchdog: Any) -> None:
    """`folder` has the program as `main`, its modules, its feeds and the `plan` that names them."""
    rig.watchdog = watchdog
    with open(folder + "/plan") as file:
        filename, feeds, replaced, uses_models = eval(file.read())
    for number, (key, steady) in enumerate(feeds):
        rig.feeds[key] = rig.Feed("%s/%d" % (folder, number), steady)
    if uses_models:
        _listen_to_models()
    sys.modules["machine"] = sys.modules["umachine"] = rig_machine
    sys.modules["time"] = sys.modules["utime"] = rig_time
    try:
        for name, path in replaced:
            _replace(name, path)
        with open(folder + "/main") as file:
            code = compile(file.read(), filename, "exec")
        exec(code, {"__name__": "__main__", FEED_FUNCTION: rig.take})
        while rig_time._timers:
            rig_time.sleep(1)
    except SystemExit:
        pass


def _replace(name: str, path: str) -> None:
    """`path` is a module's function, or a method of one of its classes."""
    parts = path.split(".")
    owner = __import__(parts[0])
    for part in parts[1:-1]:
        owner = getattr(owner, part)
    getattr(owner, parts[-1])  # so that a wrong name is an error
    setattr(owner, parts[-1], lambda *_, **__: rig.take("function", name))


def _listen_to_models() -> None:
    udelta: Any = __import__("udelta")
    load = getattr(udelta, "load", _not_deployed)  # with no runtime, this is only the test's folder

    def load_tapped(name: str, *arguments: Any, **options: Any) -> Any:
        model = load(name, *arguments, **options)
        tap(model, lambda _, answer, __: rig.emit("predicted", name, answer))
        return model

    udelta.load = load_tapped
    udelta.poll = lambda ms=0: rig_time.sleep_ms(ms)


def _not_deployed(name: str, *_: Any, **__: Any) -> None:
    raise ValueError("There is no model %r on this board. Call board.deploy first." % name)
