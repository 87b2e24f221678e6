"""Raw sensor streams: cut into windows, each of which becomes one row of features."""

from microdelta.windows.cutting import cut, from_recordings
from microdelta.windows.features import rows
from microdelta.windows.planning import Plan, plan, reading_scaling, unlabelled

__all__ = ["Plan", "cut", "from_recordings", "plan", "reading_scaling", "rows", "unlabelled"]
