"""A file for each core: its packing, dot product and row update, and how it is counted."""
