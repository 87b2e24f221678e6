"""What the host can ask on either kind of link. link.py and polling.py each add their own."""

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
from udelta.link_rows import describe, read_state, run_rows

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
    "describe": describe,
    "state": read_state,
    "rows": run_rows,
}
