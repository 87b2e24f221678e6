"""Where things are on a board, inside the package's folder. The host runs this module too.

__init__.mpy                 never changes; it picks the runtime
runtime-VERSION-HASH/        the other modules; the last in sorted order is used
model-NAME/deployed.0, .1    the record (see slots.py) that names the files below
model-NAME/ROLE_CRC[.mpy]    kernel, fallback, image, start state and model file
model-NAME/saved-ID.0, .1    what the model with this identity has learned
"""

from typing import Any

from udelta.checksum import crc32, file_crc32

MODEL = "model-"
DEPLOYED = "deployed"
SAVED = "saved-"
STAT_SIZE = 6  # the place of a file's size in what os.stat gives
_WHOLE_FILE = 0x2000_0000  # bytes: more than any file has


def model_folder(name: str) -> str:
    """A short folder name that is safe on littlefs, on FAT (which ignores case) and on laptops."""
    raw = name.encode()
    safe = b"abcdefghijklmnopqrstuvwxyz0123456789-"
    plain = bytes(byte if byte in safe else 0x5F for byte in raw[:32].lower()).decode()  # or "_"
    return MODEL + (plain if plain == name else "%s.%08x" % (plain, crc32(raw)))


def content_name(role: str, crc: int) -> str:
    """The name of a model's file, which is also its checksum."""
    return "%s_%08x%s" % (role, crc, ".mpy" if role in ("kernel", "fallback") else "")


def read_checked(folder: str, record: dict[str, Any], role: str, into: Any = None) -> None:
    """Check one of the model's files against the CRC in its name, and perhaps keep its bytes."""
    try:
        with open(folder + record[role], "rb") as file:
            crc = crc32(into[: file.readinto(into)]) if into else file_crc32(file, _WHOLE_FILE)
    except OSError:
        crc = -1
    if content_name(role, crc) != record[role]:
        raise damaged(folder + record[role])


def damaged(path: str) -> ValueError:
    return ValueError("The file %s is missing or damaged. Deploy the model again." % path)
