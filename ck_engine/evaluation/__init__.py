"""Feature families, weights and their file. Pure NumPy: nothing here is compiled."""
