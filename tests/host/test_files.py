import subprocess
import sys

import pytest

pytest.importorskip("resource")
SCRIPT = """
import resource, sys
from microdelta.files import write_atomically
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
try:
    write_atomically(sys.argv[1], bytes(int(sys.argv[2])))
except ValueError as error:
    print(error)
"""


@pytest.mark.parametrize("size", [1000, 1_000_000])  # within the file's buffer, and beyond it
def test_a_failed_write_names_its_cause_and_leaves_only_the_old_file(tmp_path, size):
    (path := tmp_path / "m.npz").write_bytes(b"old")
    words = [sys.executable, "-B", "-c", SCRIPT, path, str(size)]
    said = subprocess.check_output(words, text=True, timeout=60)
    assert said.startswith(f"Cannot write {path}: File too large.")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
