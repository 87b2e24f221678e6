"""MicroPython code that cuts the power at each write to a real littlefs or FAT volume.

An action runs once while the volume's writes are logged. Each prefix of the log, with its last
write whole or torn, is then what a cut would have left, and the model is loaded from that.
"""

import builtins
import os

import vfs

import udelta

LIB = udelta.FOLDER
SECTORS = {"littlefs": (4096, 48), "littlefs1": (1024, 192), "fat": (512, 384)}  # size, count


class Flash:
    def __init__(self, system, data=None):
        self.size, self.count = SECTORS[system]
        self.data = bytearray(data or b"\xff" * (self.size * self.count))
        self.log = []

    def readblocks(self, block, into, offset=0):
        start = block * self.size + offset
        into[:] = self.data[start : start + len(into)]

    def writeblocks(self, block, data, offset=0):
        for at in range(0, len(data), self.size):  # a cut can come between any two sectors
            piece, start = bytes(data[at : at + self.size]), block * self.size + offset + at
            self.log.append((start, piece))
            self.data[start : start + len(piece)] = piece

    def ioctl(self, request, block):
        if request == 6:
            self.writeblocks(block, b"\xff" * self.size)
        return {4: self.count, 5: self.size}.get(request, 0)


def mount(system, flash, new=False):
    kind = {"littlefs": vfs.VfsLfs2, "littlefs1": vfs.VfsLfs1, "fat": vfs.VfsFat}[system]
    if new:
        kind.mkfs(flash)
    if "disk" in os.listdir("/"):
        vfs.umount("/disk")
    vfs.mount(kind(flash), "/disk")
    udelta.FOLDER = "/disk/"


def deployed(system, name):
    """A volume with the model's folder and a file of the user's."""
    flash, folder = Flash(system), "model-" + name + "/"
    mount(system, flash, new=True)
    os.mkdir("/disk/" + folder[:-1])
    for file in sorted(os.listdir(LIB + folder[:-1])):
        with open(LIB + folder + file, "rb") as source, open("/disk/" + folder + file, "wb") as to:
            to.write(source.read())
    with open("/disk/main.py", "w") as file:
        file.write("mine")
    return flash


def cuts(before, log):
    """(tear, what the flash holds) for a cut during each write."""
    data = bytearray(before)
    for start, piece in log:
        half, end = start + len(piece) // 2, start + len(piece)
        data[start:half] = piece[: half - start]
        yield "half written", data
        data[start:end] = b"\xff" * len(piece)  # as flash is, just before it is written
        yield "erased", data
        data[start:half] = piece[: half - start]
        yield "half erased", data
        data[start:end] = piece
        yield "whole", data


def reloaded(name):
    """As after a reset, where nothing is left in RAM to share."""
    udelta.live.clear()
    return udelta.load(name)


def snapshot(model):
    return bytes(model._state), list(model.labels), bytes(model._learned.gathered or b"")


def outcome(system, data, name, history, reading):
    """Which of the states so far loads and goes on, or "lost" if the board says it cannot."""
    old, new = history[-2:]
    try:
        mount(system, Flash(system, data))
        with open("/disk/main.py") as file:
            if file.read() != "mine":
                return "lost"
        model = reloaded(name)
        found = snapshot(model)
        if found not in (old, new):
            return "older" if found in history else "WRONG"
        model.learn(reading, model.labels[0])
        model.save()
        if snapshot(reloaded(name)) != snapshot(model):
            return "WRONG"
    except (OSError, ValueError):
        return "lost"
    return "old" if found == old else "new"


def survey(system, name, reading):
    """{(action, tear): {outcome: count}}"""
    flash, found, history = deployed(system, name), {}, []
    actions = (
        ("first save", lambda model: model.learn(reading, model.labels[0])),
        ("second save", lambda model: model.learn(reading, model.labels[1])),
        ("later save", lambda model: model.learn(reading, model.labels[2])),
        ("larger save", lambda model: model.accumulate(reading, "a new label")),
        ("reset", None),
    )
    speak, builtins.print = print, lambda *_: None  # loading reports each damaged slot
    for action, teach in actions:
        mount(system, flash)
        model = reloaded(name)
        history.append(snapshot(model))
        before, flash.log = bytes(flash.data), []
        if teach:
            teach(model)
            model.save()
        else:
            model.reset()
        history.append(snapshot(model))
        for tear, data in cuts(before, flash.log):
            counts = found.setdefault((action, tear), {})
            result = outcome(system, data, name, history, reading)
            counts[result] = counts.get(result, 0) + 1
    builtins.print = speak
    return found
