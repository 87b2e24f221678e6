"""Rules. Each has a twin in reference/rules and one in compiler/kernel/rules."""

from microdelta_firmware.model.rules.absorbing import Absorbing
from microdelta_firmware.model.rules.base import Rule
from microdelta_firmware.model.rules.correcting import Correcting
from microdelta_firmware.model.rules.frozen import Frozen
from microdelta_firmware.model.rules.replaying import Replaying
from microdelta_firmware.model.rules.settling import Settling
from microdelta_firmware.model.rules.stepping import Stepping

__all__ = [
    "RULES",
    "Absorbing",
    "Correcting",
    "Frozen",
    "Replaying",
    "Rule",
    "Settling",
    "Stepping",
]

RULES: tuple[type[Rule], ...] = (Frozen, Absorbing, Settling, Correcting, Stepping, Replaying)
