"""From a float network to the integer one that a board runs."""
