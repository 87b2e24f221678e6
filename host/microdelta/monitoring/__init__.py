"""Learning what is normal: one-class models, and the readings that any other model knows."""
