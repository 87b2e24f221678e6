"""The multiply-accumulate loops, which are the only part of a kernel that differs by core."""
