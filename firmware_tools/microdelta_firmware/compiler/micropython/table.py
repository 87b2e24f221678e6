"""How machine code reaches MicroPython: its function table, and the words of its objects."""

# Places in the table (py/nativeglue.h), fixed for .mpy version 6.3.
NONE, TRUE, SUBSCR, NEW_TUPLE, CALL = 0, 2, 15, 19, 27
PUSH_HANDLER, POP_HANDLER, RAISE, NEW_CLOSURE, SETJMP = 32, 33, 34, 43, 49
GET_TYPE, GET_BUFFER, SET_ITEM, TYPE_STR, TYPE_LIST = 56, 65, 71, 74, 75

BYTEARRAY_TYPECODE = 1  # where an array has its letter (py/binary.h)


def field(name: str, kind: str, record: str, index: int) -> str:
    """LLVM text that loads word `index` of %record as %name. Its address is %name.at."""
    return (
        f"%{name}.at = getelementptr ptr, ptr %{record}, i32 {index}\n"
        f"%{name} = load {kind}, ptr %{name}.at"
    )


# A module's constants are a float for staging.py to look at, and then the table.
PROBE_CONSTANT, PROBE = 0, 7654321.0
LOAD = field("table", "ptr", "constants", 1)
