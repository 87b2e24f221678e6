"""Where things are on a board, inside the package's folder. The host runs this module too.

__init__.mpy                 never changes; it picks the runtime
runtime-VERSION-HASH/        the other modules; the last in sorted order is used
model-NAME/deployed.0, .1    the record (see slots.py) that names the files below
model-NAME/ROLE_CRC[.mpy]    kernel, fallback, image, start state and model file
model-NAME/saved-ID.0, .1    what the model with this identity has learned
"""

from udelta.checksum import crc32

MODEL = "model-"
DEPLOYED = "deployed"
SAVED = "saved-"


def model_folder(name: str) -> str:
    """A short folder name that is safe on littlefs, on FAT (which ignores case) and on laptops."""
    raw = name.encode()
    plain = "".join(
        chr(byte) if chr(byte) in "abcdefghijklmnopqrstuvwxyz0123456789-_" else "_"
        for byte in raw[:32].lower()
    )
    return MODEL + (plain if plain == name else "%s.%08x" % (plain, crc32(raw)))


def content_name(role: str, crc: int) -> str:
    """The name of a model's file, which is also its checksum."""
    return "%s_%08x%s" % (role, crc, ".mpy" if role in ("kernel", "fallback") else "")
