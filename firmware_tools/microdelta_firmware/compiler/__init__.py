"""From an integer model to code for one core."""
