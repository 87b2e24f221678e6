"""Each head's operations."""

from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.heads.classes import ClassesKernel
from microdelta_firmware.compiler.kernel.heads.quantities import QuantitiesKernel
from microdelta_firmware.model.heads import Classes, Head, Quantities

HEADS: dict[type[Head], type[HeadKernel]] = {
    Classes: ClassesKernel,
    Quantities: QuantitiesKernel,
}
