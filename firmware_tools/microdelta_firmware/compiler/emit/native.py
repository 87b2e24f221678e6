"""A kernel as position-independent machine code, through LLVM."""

import io

import llvmlite.binding as llvm
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection

from microdelta_firmware.compiler.emit.machine_code import MachineCode, Processor
from microdelta_firmware.compiler.emit.thumb import branch_with_link

_R_ARM_THM_CALL, _R_ARM_THM_JUMP24 = 10, 30


def compile_and_link(text: str, processor: Processor, routines: dict[str, bytes]) -> MachineCode:
    machine, module = optimise(text, processor)
    return _link(bytes(machine.emit_object(module)), routines)


def optimise(text: str, processor: Processor) -> tuple[llvm.TargetMachine, llvm.ModuleRef]:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(processor.triple).create_target_machine(
        cpu=processor.cpu, features=processor.features, opt=2, reloc="pic", codemodel="small"
    )
    header = f'target triple = "{processor.triple}"\ntarget datalayout = "{machine.target_data}"\n'
    module = llvm.parse_assembly(header + text)
    module.verify()
    # The descriptions do their own unrolling, where it pays for the RAM that it takes.
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_unrolling = options.loop_interleaving = False
    options.loop_vectorization = options.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return machine, module


def _link(object_file: bytes, routines: dict[str, bytes]) -> MachineCode:
    """The object's code, followed by the routines, with the calls to those filled in."""
    elf = ELFFile(io.BytesIO(object_file))
    text, symbols = elf.get_section_by_name(".text"), elf.get_section_by_name(".symtab")
    assert text is not None and isinstance(symbols, SymbolTableSection)
    code = bytearray(text.data())
    starts = {
        symbol.name: symbol["st_value"] & ~1  # bit 0 marks Thumb
        for symbol in symbols.iter_symbols()
        if symbol["st_info"]["type"] == "STT_FUNC"
    }
    for name, routine in routines.items():
        starts[name] = len(code)
        code += routine
    for section in elf.iter_sections():
        if isinstance(section, RelocationSection) and section.name.endswith(".text"):
            for relocation in section.iter_relocations():
                at, kind = relocation["r_offset"], relocation["r_info_type"]
                name = symbols.get_symbol(relocation["r_info_sym"]).name
                assert routines and kind in (_R_ARM_THM_CALL, _R_ARM_THM_JUMP24), name
                code[at : at + 4] = branch_with_link(starts[name] - at, kind == _R_ARM_THM_CALL)
    return MachineCode(bytes(code), starts)
