"""Edge Impulse's data acquisition format, in JSON: one recording to a file."""

import json
import re
from pathlib import Path

import numpy as np

from microdelta.data import limits
from microdelta.data.table.sheet import Sheet, from_columns
from microdelta_firmware.errors import MicrodeltaError

OPENING = 4096  # bytes that show the format
_KEYS = [re.compile(key) for key in (rb'"payload"\s*:\s*\{', rb'"(?:protected|interval_ms)"')]
_LISTS = re.compile(rb'"(?:sensors|values)"\s*:\s*\[')  # which a log of MQTT messages lacks


def recognises(path: Path, content: bytes) -> bool:
    return all(key.search(content, 0, OPENING) for key in (*_KEYS, _LISTS))


def read(path: Path, content: bytes) -> Sheet:
    limits.check("bytes of JSON", len(content), path)
    try:
        payload = json.loads(content)["payload"]
        names = [_text(sensor["name"] or "") for sensor in payload["sensors"]]
        units = [_text(sensor.get("units") or "") for sensor in payload["sensors"]]
        values = np.array(payload["values"], float)  # one sensor's may be a flat list
        values = values.reshape(len(values), len(names))
        interval = float(payload.get("interval_ms") or 0)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:100]
        raise MicrodeltaError(
            f"{path} is not a whole Edge Impulse recording, with a value for each sensor in each "
            f"row ({cause}). Export it again."
        ) from error
    sheet = from_columns(path, "Edge Impulse JSON", names, list(values.T))
    sheet.units = ["" if unit.upper() == "N/A" else unit for unit in units]
    sheet.hertz = 1000 / interval if interval > 0 else None
    return sheet


def _text(value: object) -> str:
    return "".join(filter(str.isprintable, str(value))).strip()
