"""What each head computes."""

from microdelta_firmware.model.heads import Classes, Head, OneClass, Quantities
from microdelta_firmware.reference.heads.base import HeadReference
from microdelta_firmware.reference.heads.classes import ClassesReference
from microdelta_firmware.reference.heads.one_class import OneClassReference
from microdelta_firmware.reference.heads.quantities import QuantitiesReference

HEADS: dict[type[Head], type[HeadReference]] = {
    Classes: ClassesReference,
    Quantities: QuantitiesReference,
    OneClass: OneClassReference,
}
