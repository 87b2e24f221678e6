"""Xtensa machine code. LLVM has no such target here, so its RISC-V code is translated."""
