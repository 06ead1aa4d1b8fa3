"""Players of every kind, built-in, outside or a function, and the referee of their games."""
