"""Any 32-bit core, through its own C compiler."""

from microdelta_firmware.compiler.kernel.core import Core


class PortableC(Core):
    compiled = True


CORE = PortableC(rows=4, wide_rows=4, unroll=(32, 32), reach=1 << 30)
