"""Compiling exported C without a warning, and running it: here, or on an emulated core."""

import shutil
import subprocess

from elftools.elf.elffile import ELFFile

from microdelta_firmware.compiler.emulator.machine import load_machine
from microdelta_firmware.compiler.emulator.unicorn_machine import CODE

from .boards import unavailable

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wcast-align", "-Werror")
SANITIZED = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
CROSS = {
    "m0": ("arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m0plus"),
    "m4": ("arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m4"),
    "rv32": ("riscv64-unknown-elf-gcc", "-march=rv32im", "-mabi=ilp32", "-ffreestanding"),
}


def compile_c(compiler, *arguments):
    if not shutil.which(compiler):
        unavailable(f"There is no {compiler}.")
    done = subprocess.run([compiler, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr[:3000]


def run_here(sources, *options, compiler="gcc", given=b""):
    """What the program wrote to its standard output."""
    program = sources[0].with_name("program")
    compile_c(compiler, *STRICT, *options, *sources, "-o", program)
    done = subprocess.run([program], input=given, capture_output=True, timeout=60)
    assert done.returncode == 0 and not done.stderr, done.stderr.decode()[:3000]
    return done.stdout


def emulated(core, sources, *options):
    """(a Machine with the code, each function's offset, the bytes of code and constants).

    No C library is linked, and all that it holds must be constant.
    """
    program = sources[0].with_name(f"{core}.elf")
    linking = ("-nostdlib", f"-Wl,-Ttext={CODE:#x},-e{CODE:#x}", "-lgcc")
    compile_c(*CROSS[core], "-std=c99", *STRICT, *options, *sources, *linking, "-o", program)
    with program.open("rb") as file:
        elf, image = ELFFile(file), bytearray()
        for section in elf.iter_sections():
            if section["sh_addr"] and section["sh_size"]:
                assert not section["sh_flags"] & 1, f"{section.name} would take RAM"
                image += bytes(section["sh_addr"] - CODE - len(image)) + section.data()
        symbols = elf.get_section_by_name(".symtab").iter_symbols()
        offsets = {each.name: (each["st_value"] & ~1) - CODE for each in symbols}
    return load_machine(core, bytes(image)), offsets, len(image)
