"""What runs on a board before the link does. It is terse because it crosses the line each time."""

import base64
import functools
import hashlib
import re
from dataclasses import dataclass

from microdelta_firmware.board.link.repl import check
from microdelta_firmware.board.runtime import SHARED_LINK
from microdelta_firmware.board.source import board_source
from microdelta_firmware.compiler.micropython.mpy import compile_source

LINK_FILE = re.compile(r"link_[0-9a-f]{8}\.mpy")
_MODULES = ("checksum", *SHARED_LINK, "link_models", "link_timing", "link")

# A watchdog cannot be stopped, but making it again sets its time, which on STM32 and Teensy counts
# from the next feed. 8,192 ms is about the most that a Pico allows, and a power of two, to which
# SAMD rounds down. An ESP8266 takes no argument.
STRETCH_WATCHDOG = """\
import machine as _m
try:_w=_m.WDT(timeout=8192)
except(TypeError,ValueError):_w=_m.WDT()
_w.feed()"""

# Gives whether a watchdog runs (only then may we make one, since that starts it), whether there
# may be timers or threads, and the implementation. It looks in global variables and their
# attributes, and on rp2 at the watchdog's own ENABLE bit.
LOOK_ROUND = """
import sys,__main__
f=lambda m:[m]+list(getattr(m,'__dict__',{}).values())
t={type(w).__name__ for m in[__main__]+list(sys.modules.values())for v in f(m)for w in f(v)}
i=sys.implementation;r='WDT'in t
if sys.platform=='rp2':import machine;r=machine.mem32[0x40058000 if'2040'in i._machine else 0x400d8000]>>30&1>0
r=r,'Timer'in t or hasattr(__main__,'Timer')or hasattr(__main__,'_thread'),i.name
"""  # noqa: E501

# Short, to be quick. rp2 gives this cause after machine.reset() too.
WAS_BITTEN = "import machine as _m,sys as _s;print(_s.platform!='rp2'and _m.reset_cause()==_m.WDT_RESET and'_d'not in globals())"  # noqa: E501

# Until the collector runs, each new object lies above the garbage, and one that lasts then splits
# the heap. This keeps them low until a model has loaded. SAMD firmware refuses it, harmlessly.
KEEP_HEAP_WHOLE = "import gc;gc.threshold(gc.mem_free()>>4)"
# A soft reset does not undo that on every port, and the program would collect far too often.
COLLECT_AS_USUAL = "import gc;gc.threshold(-1)"

USES_UDELTA = "print('udelta'in __import__('sys').modules)"

# Runs in what is left of main.py. Saves its models, and gives the fields of a Program.
# Timers and threads run on after Ctrl-C. Release 0.1's runtime cannot save a model that they teach,
# so there it is first kept from learning any more.
RESCUE = """
import sys,gc
gc.collect()
i=getattr(sys.modules.get('udelta'),'live',{})
for v in list(i.values()):
 if hasattr(v,'_changed'):v._change=lambda _:None
 if v:v.save()
gc.collect()
r=gc.mem_free(),[n for n in sys.modules if n[:7] in('kernel_','fallbac')],{n.split('/')[-2]:v._code_room for n,v in i.items()if hasattr(v,'_code_room')}
"""  # noqa: E501

# The folder is where `import udelta` will look: one that is there already, else in lib.
# ROMFS comes first on the path, and cannot be written.
DESCRIBE = """
import sys,os,gc
def ls(p):
 try:return os.listdir(p)
 except OSError:return []
v=os.getcwd().rstrip('/')
v=[(p if p[:1]=='/' else v+'/'+p).rstrip('/') for p in sys.path if p!='.frozen'and(p+'/')[:5]!='/rom/']
v=([p for p in v if 'udelta' in ls(p or '/')]+[p for p in v if p[-4:]=='/lib']+v)[0]
v+='/udelta';i=sys.implementation
gc.collect()
r=i.version[:3],getattr(i,'_machine',''),sys.platform,getattr(i,'_mpy',0),gc.mem_free(),v,[n for n in ls(v) if n[:5]in('link_','__ini')],len(ls(v)),hasattr(sys.stdin,'buffer')
"""  # noqa: E501


def free_flash(folder: str) -> str:
    """Gives (block size, free blocks) for the volume that holds, or will hold, `folder`."""
    return f"""
import os
v={folder!r}
while 1:
 try:os.stat(v or '/');break
 except OSError:v=v[:v.rfind('/')]
v=os.statvfs(v or '/');r=v[0],v[4]
"""


def lacking(folder: str) -> str:
    """Gives the working folder, and which of `folder` and its parent are not there."""
    return f"""
import os
r=os.getcwd(),[]
for v in{folder, folder.rpartition("/")[0] or "/"}:
 try:os.stat(v)
 except OSError:r[1].append(v)
"""


def largest_piece(wanted: int) -> str:
    """Gives `wanted` if the heap has that in one piece, else about the most that it has."""
    return f"""
import gc
r={wanted}
while r:
 try:bytearray(r);break
 except MemoryError:r=r*7//8
gc.collect()
"""


@dataclass(frozen=True)
class LinkModule:
    """The board's end of the link in one file, which needs nothing else to be installed."""

    name: str  # by content, so that host and board always speak the same protocol
    content: bytes

    def install(self, folder: str) -> str:
        return f"""
import os,binascii
v={folder!r}
for i in(v[:v.rfind('/')],v):
 try:os.mkdir(i)
 except OSError:pass
r=binascii.a2b_base64({base64.b64encode(self.content)!r})
with open(v+'/{self.name}.mpy','wb') as f:r=f.write(r)
"""

    def uninstall(self, folders: list[str]) -> str:
        """From the first of these folders, which all go too if they are then empty."""
        return f"""
import os
r=0
for f,v in[(os.remove,{f"{folders[0]}/{self.name}.mpy"!r})]+[(os.rmdir,v)for v in{folders}]:
 try:f(v)
 except OSError:pass
"""

    def load(self, folder: str) -> str:
        """Gives whether the file is intact. Damaged bytecode could do anything, so is not run."""
        return f"""
import sys,gc,__main__
v={folder!r};r=0
with open(v+'/{self.name}.mpy','rb') as f:
 while i:=f.read(256):r=_c(r.to_bytes(3,'big')+i)
r=r=={check(self.content)};gc.collect()
sys.path.insert(0,v)
try:__main__._link=r and __import__({self.name!r})
finally:sys.path.pop(0)
"""


@functools.cache
def link_module() -> LinkModule:
    content = compile_source(board_source(*_MODULES), "link")
    return LinkModule(f"link_{hashlib.sha256(content).hexdigest()[:8]}", content)
