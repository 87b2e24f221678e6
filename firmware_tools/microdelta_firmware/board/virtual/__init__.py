"""Real MicroPython behind a serial port, with no board attached."""
