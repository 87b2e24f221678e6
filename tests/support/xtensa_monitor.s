# A Linux program for qemu-xtensa that calls functions on request. See xtensa_machine.py.
#
# A packet is five words. One that is read is a function and its arguments, or else 0 and the result
# of a callback. One that is written is 0 and a result, or else a callback's number and arguments.

    .equ PACKET, 20
    .equ READ, 12  # system calls, whose arguments are in a6, a3, a4, a5, a8 and a9
    .equ WRITE, 13
    .equ MMAP, 80
    .equ MPROTECT, 82
    .equ EXIT, 118

# Debian's assembler is for the ESP8266, which has no register windows.
.macro enter
    .byte 0x36, 0x81, 0  # entry a1, 64
.endm

.macro transfer call, file
    movi a2, \call
    movi a6, \file
    mov a3, a1
    movi a4, PACKET
    syscall
.endm

    .text
    .begin no-transform
permit:  # (address, size), at the start of the text
    enter
    mov.n a6, a2
    movi a4, 7  # to read, write and execute
    movi a2, MPROTECT
    syscall
    .byte 0x90, 0, 0  # retw

    .set number, 0
    .rept CALLBACKS
    .set number, number + 1
    .org SLOT * number
    enter
    movi a7, number
    j report
    .endr
    .end no-transform

    .balign 4
    .literal_position
    .global _start
_start:
    movi a2, MMAP
    movi a6, SHARED
    movi a3, SHARED_BYTES
    movi a4, 0  # nothing is permitted yet
    movi a5, 0x11  # MAP_SHARED | MAP_FIXED
    movi a8, SHARED_FILE
    movi a9, 0
    syscall
    movi a2, MPROTECT  # but the stack, which callbacks must be able to write
    movi a3, STACK_BYTES
    movi a4, 3
    syscall
    movi a1, SHARED + STACK_BYTES - 16
    movi a4, main
    .byte 0xd0, 4, 0  # callx4 a4, which needs no frame above this one

    .balign 4
main:
    enter
report:
    s32i a7, a1, 0
    s32i a2, a1, 4
    s32i a3, a1, 8
    s32i a4, a1, 12
    s32i a5, a1, 16
    transfer WRITE, 1
    transfer READ, 0
    blti a2, 1, 2f
    l32i a8, a1, 0
    l32i a10, a1, 4
    beqz a8, 1f
    l32i a11, a1, 8
    l32i a12, a1, 12
    l32i a13, a1, 16
    .byte 0xe0, 8, 0  # callx8 a8
    movi a7, 0
    mov a2, a10
    j report
1:  mov a2, a10
    # Go deep enough to spill every window, as the firmware's collector and its interrupts do.
    movi a10, 8
    movi a8, descend
    .byte 0xe0, 8, 0
    .irp register, a3, a4, a5, a6, a7  # compiled C may leave anything in these
    movi \register, -1
    .endr
    .byte 0x90, 0, 0
2:  movi a2, EXIT
    movi a6, 0
    syscall

    .balign 4
descend:
    enter
    beqz a2, 1f
    addi a10, a2, -1
    movi a8, descend
    .byte 0xe0, 8, 0
1:  .byte 0x90, 0, 0
