# The little of MicroPython's runtime that a viper kernel calls, and a loop that plays calls to it.
# xtensa.py appends the kernel, the objects and the calls.
#
# An object is a small integer (odd), one of the constants below, or the address of four words
# laid out as an array is (py/objarray.h). The last word is also a function's code, as in
# py/objfun.h, and here the value of a large integer.

    .equ NONE, 6
    .equ FALSE, 14
    .equ TRUE, 30
    .equ LENGTH, 8
    .equ CONTENT, 12

# Debian's assembler is for the ESP8266, which has no register windows.
.macro stub name
    .balign 4
\name:
    .byte 0x36, 0x41, 0  # entry a1, 32
.endm

# The caller's a10 and up are the callee's a2 and up; its result is a2.
.macro call8_a8
    .byte 0xe0, 8, 0  # callx8 a8
.endm

# Compiled C may leave anything in these registers, so the kernel must not rely on them.
.macro return
    .irp register, a3, a4, a5, a6, a7
    movi \register, -1
    .endr
    .byte 0x90, 0, 0  # retw
.endm

    .text
    .global _start
_start:
    movi a4, main
    .byte 0xd0, 4, 0  # callx4 a4, which needs no frame above this one

stub main
    movi a4, calls
    movi a5, results
1:  l32i a10, a4, 0  # each call is a function and three arguments
    beqz a10, 2f
    movi a11, 3
    addi a12, a4, 4
    movi a8, call_function
    call8_a8
    movi a8, unbox
    call8_a8
    s32i a10, a5, 0
    addi a4, a4, 16
    addi a5, a5, 4
    j 1b
2:  movi a2, 13  # write(1, ram, size)
    movi a6, 1
    movi a3, ram
    movi a4, ram_end
    sub a4, a4, a3
    syscall
    movi a2, 118  # exit(0)
    movi a6, 0
    syscall

# The entries of the function table, with their arguments as in py/nativeglue.h.

stub not_stubbed
    ill

stub unbox  # to an integer, or to the address of a buffer
    bbsi a2, 0, 1f
    l32i a2, a2, CONTENT
    return
1:  srai a2, a2, 1
    return

stub box
    bnei a3, 2, 2f  # only MP_NATIVE_TYPE_INT
    add a3, a2, a2
    xor a4, a3, a2
    bltz a4, 1f
    addi a2, a3, 1
    return
1:  movi a3, allocated  # beyond 31 bits: take the next of 256 objects, in a ring
    l32i a4, a3, 0
    addi a4, a4, 1
    s32i a4, a3, 0
    extui a4, a4, 0, 8
    slli a4, a4, 4
    movi a3, heap
    add a3, a3, a4
    s32i a2, a3, CONTENT
    mov a2, a3
    return
2:  ill

stub swap_globals  # gives the old ones, or 0 if they stay
    movi a3, present_globals
    l32i a4, a3, 0
    s32i a2, a3, 0
    sub a3, a4, a2
    movi a2, 0
    movnez a2, a4, a3
    return

stub load_global  # here a name's number is its place in the module's table
    movi a3, globals
    addx4 a2, a2, a3
    l32i a2, a2, 0
    bnez a2, 1f
    ill
1:  return

stub store_item  # in an array of objects
    l32i a2, a2, CONTENT
    srai a3, a3, 1
    addx4 a2, a3, a2
    s32i a4, a2, 0
    return

stub call_function
    l32i a8, a2, CONTENT
    mov a10, a2
    mov a11, a3
    movi a12, 0
    mov a13, a4
    call8_a8
    mov a2, a10
    return

stub no_exception
    movi a2, 0
    return

# Built-in functions, whose arguments are at a5.

stub len
    l32i a2, a5, 0
    l32i a2, a2, LENGTH
    add a2, a2, a2
    addi a2, a2, 1
    return

stub array  # array("f", row): here a list or a tuple holds that array in place of its items
    l32i a2, a5, 4
    l32i a2, a2, CONTENT
    return

    .data
    .balign 16
heap:
    .space 256 * 16
present_globals:
    .word 4  # the caller's
