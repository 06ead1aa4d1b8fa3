"""One file for each place that weights can go."""
