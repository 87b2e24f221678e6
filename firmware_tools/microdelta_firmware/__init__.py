"""The integer network, the kernel generator, and the tools that reach a board."""
