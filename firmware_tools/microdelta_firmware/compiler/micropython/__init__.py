"""What MicroPython asks of a kernel: the .mpy file, and the entry that Python calls."""
