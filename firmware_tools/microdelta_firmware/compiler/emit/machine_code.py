"""What making machine code starts from and ends with. Unlike the making, it needs no llvmlite."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Processor:
    """As LLVM names it."""

    triple: str
    cpu: str
    features: str = ""
    bits: int = 32


@dataclass(frozen=True)
class MachineCode:
    code: bytes  # position-independent; the function that the text defines first comes first
    functions: dict[str, int]  # where those that were not inlined start
