"""What the unix port runs first, to start as a board does. This is MicroPython, not CPython.

The supervisor supplies `settings`, and `main`, the REPL's globals. The working folder is the flash.
"""

import os
import sys
import time
from array import array

import ffi
import machine
import uctypes
import vfs

SIGHUP, SIGINT = 1, 2
WORD = 8
PENDING_EXCEPTION = 4  # words from dict_locals, in mp_state_thread_t (py/mpstate.h)
ANSWERS = (b"ready\n", b"pending\n")

control = open(settings["control"], "wb")  # noqa: SIM115
libc = ffi.open(None)
sigaction = libc.func("v", "sigaction", "ipp")
action = array("I", [0] * 64)  # a struct sigaction, which begins with the handler
interrupt = KeyboardInterrupt()
interrupt_address = id(interrupt)


def find_pending_exception():
    """Its place in the interpreter's state, which lies just before the REPL's globals."""
    for address in range(id(main), id(main) - 1024, -WORD):
        words = uctypes.struct(address, (uctypes.ARRAY, uctypes.UINT64 | 2))
        if words[0] == words[1] == id(globals()):
            views = {"address": uctypes.UINT64, "is_set": uctypes.UINT32}
            return uctypes.struct(address + PENDING_EXCEPTION * WORD, views)
    raise RuntimeError("unknown interpreter layout")


pending = find_pending_exception()


# The two handlers cannot allocate, and any jump in them would raise an exception that is pending.
def on_ctrl_c(_signal):
    """Do what a board's receive handler does with 0x03.

    This port's own SIGINT handler would jump out of machine code or the collector halfway. A board
    leaves the exception pending for the interpreter, so we do that; whether SIGINT has a handler
    only tells us if kbd_intr is on.
    """
    pending.address = 0
    sigaction(SIGINT, None, action)
    if not (action[0] or action[1]):
        control.write(b"byte\n")
        return
    control.write(b"pending\n")
    pending.address = interrupt_address


def on_nudge(_signal):
    """Wakes a read that began just after Ctrl-C came, and says whether that has been raised."""
    control.write(ANSWERS[min(pending.is_set, 1)])


class WDT:
    """The supervisor keeps the time, so that it outlasts a soft reset as on a board."""

    def __init__(self, id=0, timeout=5000):
        self.message = b"feed %d\n" % timeout
        self.feed()

    def feed(self):
        control.write(self.message)


class Machine:
    """The port's `machine` module, with resets and a watchdog."""

    PWRON_RESET, HARD_RESET, WDT_RESET = 1, 2, 3
    WDT = WDT

    def __getattr__(self, name):
        return getattr(machine, name)

    def reset_cause(self):
        return settings["cause"]

    def reset(self):
        control.write(b"reset\n")
        time.sleep(60)


def run_file(name):
    if name not in os.listdir("/"):
        return
    try:
        execfile(name, main)
    except SystemExit:
        pass
    except BaseException as error:
        sys.print_exception(error)


# With the pty as its terminal, this process is hung up on however the supervisor ends.
libc.func("i", "ioctl", "iLl")(0, settings["take_terminal"], 0)
libc.func("p", "signal", "ip")(SIGHUP, None)  # which is ignored under nohup
handlers = [ffi.callback("v", handler, "i", lock=True) for handler in (on_ctrl_c, on_nudge)]
for number, handler in enumerate(handlers):
    libc.func("p", "signal", "ip")(settings["signals"][number], handler)
    libc.func("i", "siginterrupt", "ii")(settings["signals"][number], 1)

flash = vfs.VfsPosix(os.getcwd())
vfs.umount("/")
vfs.mount(flash, "/")
sys.path[:] = ["", ".frozen", "/lib"]
sys.modules["machine"] = Machine()

control.write(b"ready\n")
run_file("boot.py")
if not settings["raw"]:
    run_file("main.py")
