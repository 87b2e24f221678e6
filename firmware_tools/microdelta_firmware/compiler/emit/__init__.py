"""From a described kernel to a module that MicroPython can import."""
