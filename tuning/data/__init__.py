"""Files of positions and games, and the labelled examples that a fit learns from."""
