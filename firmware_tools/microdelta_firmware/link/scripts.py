"""What runs on a board before the link does. It is terse because it crosses the line each time."""

import base64
import functools
import hashlib
import re
from dataclasses import dataclass

from microdelta_firmware.emit.mpy import compile_source
from microdelta_firmware.runtime import board_source

LINK_FILE = re.compile(r"link_[0-9a-f]{8}\.mpy")
_MODULES = ("checksum", "link_frames", "link_commands", "link")

# A watchdog cannot be stopped, but making it again feeds it and sets its time. 8 s is about the
# most that a Pico allows; an ESP8266 takes no argument.
STRETCH_WATCHDOG = """\
import machine as _m
try:_w=_m.WDT(timeout=8000)
except (TypeError,ValueError):_w=_m.WDT()"""

# Whether a global variable holds a watchdog. Only then may we make one, since that starts it.
FIND_WATCHDOG = """
import sys as _s
_r=any(type(v).__name__=='WDT' for g in [globals()]+[getattr(m,'__dict__',{}) for m in _s.modules.values()] for v in list(g.values())),_s.implementation.name
"""  # noqa: E501

# Short, to be quick. A reset has taken the REPL's helpers with it.
WAS_BITTEN = "import machine as _m;print(_m.reset_cause()==_m.WDT_RESET and '_d' not in globals())"

# Runs in what is left of main.py. Saves its models, and gives its free heap and its kernels.
RESCUE = """
import sys as _s,gc as _g
_g.collect()
for _v in list(getattr(_s.modules.get('udelta'),'live',{}).values()):_v.save()
_g.collect()
_r=_g.mem_free(),[n for n in _s.modules if n[:7] in('kernel_','fallbac')]
"""

# The folder is where `import udelta` will look: one that is there already, else in lib.
DESCRIBE = """
import sys,os,gc
def _l(p):
 try:return os.listdir(p)
 except OSError:return []
_v=os.getcwd().rstrip('/')
_v=[(p if p[:1]=='/' else _v+'/'+p).rstrip('/') for p in sys.path if p!='.frozen']
_v=([p for p in _v if 'udelta' in _l(p or '/')]+[p for p in _v if p[-4:]=='/lib']+_v)[0]
_v+='/udelta';_i=sys.implementation
gc.collect()
_r=_i.version[:3],getattr(_i,'_machine',''),sys.platform,getattr(_i,'_mpy',0),gc.mem_free(),_v,[n for n in _l(_v) if n[:5]in('link_','__ini')],len(_l(_v)),hasattr(sys.stdin,'buffer')
"""  # noqa: E501


def free_flash(folder: str) -> str:
    """Gives (block size, free blocks) for the volume that holds, or will hold, `folder`."""
    return f"""
import os
_v={folder!r}
while 1:
 try:os.stat(_v or '/');break
 except OSError:_v=_v[:_v.rfind('/')]
_v=os.statvfs(_v or '/');_r=_v[0],_v[4]
"""


def can_allocate(count: int) -> str:
    """Free heap is not all in one piece, so the only way to know is to try."""
    return f"""
import gc
gc.collect()
try:_r=len(bytearray({count}))>=0
except MemoryError:_r=False
gc.collect()
"""


@dataclass(frozen=True)
class LinkModule:
    """The board's end of the link in one file, which needs nothing else to be installed."""

    name: str  # by content, so that host and board always speak the same protocol
    content: bytes

    def install(self, folder: str) -> str:
        """The file gets its name only once it has been read back."""
        return f"""
import os,binascii
_v={folder!r}
for _i in(_v[:_v.rfind('/')],_v):
 try:os.mkdir(_i)
 except OSError:pass
_i=binascii.a2b_base64({base64.b64encode(self.content)!r})
with open(_v+'/part','wb') as _f:_f.write(_i)
with open(_v+'/part','rb') as _f:_r=_f.read()==_i
if _r:os.rename(_v+'/part',_v+'/{self.name}.mpy')
_i=0
"""

    def load(self, folder: str) -> str:
        return f"""
import sys,select
sys.path.insert(0,{folder!r})
try:_link=__import__({self.name!r})
finally:sys.path.pop(0)
_r=0
"""


@functools.cache
def link_module() -> LinkModule:
    content = compile_source(board_source(*_MODULES), "link")
    return LinkModule(f"link_{hashlib.sha256(content).hexdigest()[:8]}", content)
