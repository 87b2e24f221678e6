"""Finding and opening a serial port, without disturbing the board behind it."""

import errno
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import serial
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from microdelta_firmware.board.virtual import sim
from microdelta_firmware.errors import MicrodeltaError

BAUD = 115_200  # and never 1200, at which many boards enter their bootloader
READ_SECONDS = 0.02  # the longest that one read blocks
WRITE_SECONDS = 2
RETURN_SECONDS = 6  # for a USB port to come back after its board has reset

_COM_PORT = re.compile(r"(?i)(?:[\\/]{2}\.[\\/])?(com\d+):?")
_BRIDGES = (0x0403, 0x10C4, 0x1A86)  # USB vendors of UART bridges: FTDI, Silicon Labs, WCH


class Lost(Exception):
    """The board has reset or stopped answering. The work in hand can be started again."""


class Restarted(Lost):
    """And what it had in RAM is gone."""


@dataclass(frozen=True)
class Attached:
    """A USB serial port, as the operating system describes it."""

    port: str
    description: str
    usb_id: str
    serial_number: str | None


def attached() -> list[Attached]:
    """What is plugged in. No port is opened."""
    return [
        Attached(
            found.device,
            " ".join(filter(None, (found.manufacturer, found.product))) or found.description,
            f"{found.vid:04x}:{found.pid:04x}",
            found.serial_number,
        )
        for found in sorted(list_ports.comports())
        if found.vid is not None
    ]


@contextmanager
def open_line(spec: str | None) -> Iterator["Line"]:
    """`spec` is a device, a pyserial URL, sim or sim:DIR; None is the one board attached."""
    if not isinstance(spec, str | os.PathLike | None):
        raise MicrodeltaError(f'Give the port as text, such as "COM5" or "sim", not {spec!r:.40}.')
    name = _only_board() if spec is None else os.fspath(spec)
    with ExitStack() as stack:
        board = None
        if sim.is_sim(name):
            folder = sim.flash_folder(name)
            if kept := sim.kept_port(folder):
                name = kept
            else:
                board = stack.enter_context(sim.waiting_board(folder))
        line = Line(name, board.port if board else name)
        stack.callback(line.close)
        if board:
            board.start()  # only now, since opening a port empties it
        yield line


class Line:
    """An open port. No call blocks for long, and one that fails raises `Lost`."""

    def __init__(self, name: str, device: str) -> None:
        self.name = name
        self.is_sim = sim.is_sim(name)  # and so has power only while this is open
        self._device = usual_name(device)
        self._open()

    def _open(self) -> None:
        # mpremote knows the order of DTR and RTS that leaves an ESP32 running.
        try:
            self._transport = SerialTransport(self._device, BAUD, timeout=READ_SECONDS)
        except (TransportError, ValueError, TypeError, re.error):
            raise _why_not(self._device) from None
        self.serial = self._transport.serial
        self.broken = False
        with suppress(NotImplementedError):  # as on rfc2217://
            self.serial.write_timeout = WRITE_SECONDS

    def close(self) -> None:
        with suppress(OSError):  # a port that has gone, or has no control lines
            self._transport.close()
        self.serial.close()

    def reopen(self) -> None:
        """A board on its own USB takes the port away while it resets."""
        self.close()
        deadline = time.monotonic() + RETURN_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.2)
            with suppress(MicrodeltaError):
                return self._open()
        raise MicrodeltaError(
            f"{self.name} has gone: the board was unplugged or lost power. "
            "Plug it in, and run the command again."
        )

    def release_reset(self) -> None:
        """Some ESP32 boards, such as the CAM, stay in reset while DTR and RTS are asserted."""
        if any(found.vid in _BRIDGES for found in _listed(self._device)):
            with suppress(OSError):
                self.serial.rts = False
                self.serial.dtr = False

    def read(self) -> bytes:
        """What has arrived, after a short wait if nothing has."""
        try:
            return bytes(self.serial.read(self.serial.in_waiting or 1))
        except OSError as error:
            self.broken = True
            raise Restarted("the port closed") from error

    def write(self, data: bytes) -> None:
        try:
            self.serial.write(data)
        except serial.SerialTimeoutException as error:
            self.serial.reset_output_buffer()  # or closing would wait for it
            raise MicrodeltaError(
                f"The board on {self.name} takes no input, so Ctrl-C cannot reach it. "
                "Unplug it, plug it in, and run the command again."
            ) from error
        except OSError as error:
            self.broken = True
            raise Restarted("the port closed") from error


def usual_name(device: str) -> str:
    r"""COM5 for com5 and \\.\COM5, which mpremote would take as a pattern; macOS's cu. for tty."""
    if com := _COM_PORT.fullmatch(device):
        return com[1].upper()
    return device.replace("/dev/tty.", "/dev/cu.")


def _listed(device: str) -> list[ListPortInfo]:
    """What the system says of this port. A link, as in /dev/serial/by-id, is followed."""
    path = os.path.realpath(device)
    return [found for found in list_ports.comports() if os.path.realpath(found.device) == path]


def _only_board() -> str:
    boards = attached()
    if len(boards) == 1:
        return boards[0].port
    if boards:
        raise MicrodeltaError(f"Several boards are attached. Choose one:{_choices()}")
    raise MicrodeltaError(
        "No board is attached. Plug one in with a data cable (a Pico in BOOTSEL mode has no "
        f"port), or choose:{_choices()}"
    )


def _choices() -> str:
    lines = [f"{board.port}  ({board.description})" for board in attached()]
    return "".join(f"\n  --port {line}" for line in (*lines, "sim  (a virtual board)"))


def _why_not(device: str) -> MicrodeltaError:
    """mpremote keeps the cause to itself, so ask pyserial."""
    cause: Exception = OSError("it was not ready")
    if "://" in device:  # a second try could double the wait
        return MicrodeltaError(
            f"Cannot connect to {device}. Check the URL, and that its server is up."
        )
    try:
        serial.Serial(device, BAUD, exclusive=True).close()
    except (OSError, ValueError) as error:
        cause = error
    number = getattr(cause, "errno", None)
    if os.name == "nt":  # which gives no number, and denies access only to a port in use
        number = errno.EBUSY if _listed(device) else errno.ENOENT
    if number in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        return MicrodeltaError(
            f"There is no port {device}. Check the cable, or choose:{_choices()}"
        )
    if number in (errno.EBUSY, errno.EAGAIN):
        return MicrodeltaError(
            f"{device} is busy: another program has it open. Close Thonny, mpremote or the "
            "serial monitor, and try again."
        )
    if number in (errno.EACCES, errno.EPERM):
        return MicrodeltaError(
            f"You have no permission to open {device}. On Linux, join its group (`sudo usermod "
            "-aG dialout $USER`; on Arch, uucp) and log in again."
        )
    return MicrodeltaError(
        f"{device} does not open as a serial port ({cause}). Choose:{_choices()}"
    )
