"""What the host does differently for each head."""

from microdelta.tasks.base import Task
from microdelta.tasks.classes import Classifying
from microdelta.tasks.one_class import Monitoring
from microdelta.tasks.quantities import Regressing
from microdelta_firmware.model.heads import Classes, Head, OneClass, Quantities

TASKS: dict[type[Head], type[Task]] = {
    Classes: Classifying,
    Quantities: Regressing,
    OneClass: Monitoring,
}
