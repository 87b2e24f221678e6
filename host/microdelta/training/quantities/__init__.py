"""What is particular to training a regression."""
