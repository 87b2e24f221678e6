"""What a kernel asks of the core that it is built for."""

from microdelta_firmware.compiler.targets import Target

Core = Target
