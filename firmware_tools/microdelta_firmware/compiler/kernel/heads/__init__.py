"""Each head's operations."""

from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.heads.classes import ClassesKernel
from microdelta_firmware.compiler.kernel.heads.one_class import OneClassKernel
from microdelta_firmware.compiler.kernel.heads.quantities import QuantitiesKernel
from microdelta_firmware.model.heads import Classes, Head, OneClass, Quantities

HEADS: dict[type[Head], type[HeadKernel]] = {
    Classes: ClassesKernel,
    Quantities: QuantitiesKernel,
    OneClass: OneClassKernel,
}
