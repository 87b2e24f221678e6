"""The microdelta runtime for MicroPython."""
