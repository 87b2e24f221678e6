"""Sound and vibration in WAV files."""

import io
from pathlib import Path

from microdelta.data import limits
from microdelta.data.table.sheet import Sheet, from_columns
from microdelta_firmware.errors import MicrodeltaError

FULL_SCALE = 1 << 15  # every depth is read as the 16-bit counts that machine.I2S gives
_NAMES = {1: ["sound"], 2: ["left", "right"]}


def recognises(path: Path, content: bytes) -> bool:
    return content[:4] in (b"RIFF", b"RIFX", b"RF64") and content[8:12] == b"WAVE"


def read(path: Path, content: bytes) -> Sheet:
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(content)) as file:
            limits.check_table(file.frames, file.channels, path)
            sound = file.read(file.frames, "float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise MicrodeltaError(
            f"{path} is not a readable WAV file: {error.error_string} Save it again as 16-bit PCM."
        ) from error
    names = _NAMES.get(file.channels) or [f"channel {n + 1}" for n in range(file.channels)]
    sheet = from_columns(path, f"WAV, {file.subtype_info}", names, list(sound.T))
    sheet.pieces[0].numbers *= FULL_SCALE
    sheet.hertz = float(file.samplerate)
    return sheet
