"""Each operation of a model, described once for all backends."""
