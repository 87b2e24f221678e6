"""`buffer[WHOLE] = other` copies a buffer. Written in place, [:] would allocate each time."""


class _Slices:
    def __getitem__(self, part: slice) -> slice:
        return part


WHOLE = _Slices()[:]
