"""Rules, positions and notation in plain Python: the referee of every game."""
