"""From files and arrays as users have them to rows that a network can take."""

from microdelta.data.dataset import Dataset, Label

__all__ = ["Dataset", "Label"]
