"""The model file, as docs/formats.md specifies it."""
