"""Training in floating point: the default trainer, the handbook's rules, and validation."""

from microdelta.training.options import Options

__all__ = ["Options"]
