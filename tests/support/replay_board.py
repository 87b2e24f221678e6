"""A boot.py that wires the examples' sensors to a file. This is MicroPython, not CPython.

Each line of /replay.json is one moment. At the end of the file the program exits, unless the
first line says to go round again.
"""

import json
import struct
import sys
import time

import machine


def moments():
    while True:
        with open("/replay.json") as file:
            again = json.loads(file.readline())["again"]
            for line in file:
                yield json.loads(line)
        if not again:
            sys.exit()


replay = moments()
now = {}


def advance():
    now.clear()
    now.update(next(replay))


class Pin:
    IN = PULL_UP = 0

    def __init__(self, *_):
        pass

    def value(self):
        return not now.get("pressed")


class I2C:
    """An MPU-6050, which gives nothing until it has been woken."""

    def __init__(self, *_, **__):
        self.registers = {0x6B: b"\x40"}

    def writeto_mem(self, address, register, content):
        self.registers[register] = content

    def readfrom_mem_into(self, address, register, out):
        assert address == 0x68 and not self.registers[0x6B][0] & 0x40
        if register == 0x3A:
            advance()
        out[:] = {0x3A: b"\x01", 0x3B: struct.pack(">3h", *now["values"])}[register]


class ADC:
    def __init__(self, pin):
        self.channel = pin - 26

    def read_u16(self):
        if self.channel == 0:
            advance()
        return now["values"][self.channel]


class UART:
    def __init__(self, *_, **__):
        pass

    def read(self):
        return now["sent"].encode() if "sent" in now else None


class Impatient:
    """The time module, without its waits."""

    def __getattr__(self, name):
        return (lambda _: None) if name.startswith("sleep") else getattr(real_time, name)


real_time = time
sys.modules["time"] = Impatient()
machine.Pin, machine.I2C, machine.ADC, machine.UART = Pin, I2C, ADC, UART
