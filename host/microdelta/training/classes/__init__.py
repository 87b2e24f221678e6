"""What is particular to training a classifier."""
