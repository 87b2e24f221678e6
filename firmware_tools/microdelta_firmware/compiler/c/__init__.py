"""A model as one C header and one C file."""
