"""What runs on a board before the link does. It is terse because it crosses the line each time."""

import base64
import functools
import hashlib
import re
from dataclasses import dataclass

from microdelta_firmware.board.link.repl import check
from microdelta_firmware.board.runtime import board_source
from microdelta_firmware.compiler.micropython.mpy import compile_source

LINK_FILE = re.compile(r"link_[0-9a-f]{8}\.mpy")
_MODULES = (
    "checksum",
    "link_frames",
    "link_files",
    "link_models",
    "link_timing",
    "link_commands",
    "link",
)

# A watchdog cannot be stopped, but making it again feeds it and sets its time. 8 s is about the
# most that a Pico allows; an ESP8266 takes no argument.
STRETCH_WATCHDOG = """\
import machine as _m
try:_w=_m.WDT(timeout=8000)
except (TypeError,ValueError):_w=_m.WDT()"""

# Whether a global variable, or an attribute of one, holds a watchdog. Only then may we make one,
# since that starts it.
FIND_WATCHDOG = """
import sys,__main__
f=lambda m:[m]+list(getattr(m,'__dict__',{}).values())
r=any(type(w).__name__=='WDT' for m in[__main__]+list(sys.modules.values())for v in f(m)for w in f(v)),sys.implementation.name
"""  # noqa: E501

# Short, to be quick. A reset has taken the REPL's helpers with it.
WAS_BITTEN = "import machine as _m;print(_m.reset_cause()==_m.WDT_RESET and '_d' not in globals())"

# Until the collector runs, each new object lies above the garbage, and one that lasts then splits
# the heap. This keeps them low until a model has loaded. SAMD firmware refuses it, harmlessly.
KEEP_HEAP_WHOLE = "import gc;gc.threshold(gc.mem_free()>>4)"

USES_UDELTA = "print('udelta'in __import__('sys').modules)"

# Runs in what is left of main.py. Saves its models, and gives its free heap and its kernels.
# Timers and threads run on after Ctrl-C, so each model is first kept from learning any more.
RESCUE = """
import sys,gc
gc.collect()
for v in list(getattr(sys.modules.get('udelta'),'live',{}).values()):
 if v:v._change=id;v.save()
gc.collect()
r=gc.mem_free(),[n for n in sys.modules if n[:7] in('kernel_','fallbac')]
"""

# The folder is where `import udelta` will look: one that is there already, else in lib.
DESCRIBE = """
import sys,os,gc
def ls(p):
 try:return os.listdir(p)
 except OSError:return []
v=os.getcwd().rstrip('/')
v=[(p if p[:1]=='/' else v+'/'+p).rstrip('/') for p in sys.path if p!='.frozen']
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
