"""The microdelta runtime for MicroPython: `udelta.load(name)` gives a model.

On a board this file is written once and never replaced. The other modules are in a folder that
appears by one rename, so an upgrade that is cut short leaves a whole runtime, old or new.
"""

import os
import sys
from typing import Any

# By model folder, the copy that learned last, or None: what to save when a program is stopped.
live: dict[str, Any] = {}

if sys.implementation.name == "micropython":
    FOLDER = __file__[: __file__.rfind("/") + 1]
    if FOLDER[0] != "/":
        FOLDER = os.getcwd().rstrip("/") + "/" + FOLDER
        __path__ = FOLDER[:-1]  # so that later imports outlast a change of folder
    version = max(name for name in os.listdir(FOLDER[:-1]) if name.startswith("runtime-"))
    load = __import__("udelta.%s.model" % version, None, None, ("load",)).load
