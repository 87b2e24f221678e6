"""What each rule computes."""

from microdelta_firmware.model.rules import (
    Absorbing,
    Correcting,
    Frozen,
    Replaying,
    Rule,
    Settling,
    Stepping,
)
from microdelta_firmware.reference.rules.absorbing import AbsorbingReference
from microdelta_firmware.reference.rules.base import RuleReference
from microdelta_firmware.reference.rules.correcting import CorrectingReference
from microdelta_firmware.reference.rules.replaying import ReplayingReference
from microdelta_firmware.reference.rules.settling import SettlingReference
from microdelta_firmware.reference.rules.stepping import SteppingReference

RULES: dict[type[Rule], type[RuleReference]] = {
    Frozen: RuleReference,
    Correcting: CorrectingReference,
    Stepping: SteppingReference,
    Replaying: ReplayingReference,
    Absorbing: AbsorbingReference,
    Settling: SettlingReference,
}
