"""Heads. Each has a twin in reference/heads, in compiler/kernel/heads and in the host's tasks."""

from microdelta_firmware.model.heads.base import Head
from microdelta_firmware.model.heads.classes import Classes
from microdelta_firmware.model.heads.one_class import OneClass
from microdelta_firmware.model.heads.quantities import Quantities

__all__ = ["HEADS", "Classes", "Head", "OneClass", "Quantities"]

HEADS: tuple[type[Head], ...] = (Classes, Quantities, OneClass)
