"""What the host can ask of a board. A command returns what JSON can hold, or is a generator."""

import os
from typing import Any

from udelta.link_files import (
    checksums,
    create_file,
    finish_file,
    list_folder,
    read_file,
    rename,
    write_piece,
)
from udelta.link_models import describe, load_model, loaded, read_state, run_rows
from udelta.link_timing import time_calls

COMMANDS: dict[str, Any] = {
    "list": list_folder,
    "checksums": checksums,
    "read": read_file,
    "create": create_file,
    "write": write_piece,
    "finish": finish_file,
    "rename": rename,
    "mkdir": os.mkdir,
    "rmdir": os.rmdir,
    "remove": os.remove,
    "load": load_model,
    "describe": describe,
    "state": read_state,
    "rows": run_rows,
    "time": time_calls,
    "save": lambda: loaded().save(),
}
