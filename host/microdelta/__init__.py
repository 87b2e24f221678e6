"""Train on a laptop, run and keep learning on a MicroPython board."""
