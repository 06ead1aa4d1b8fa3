"""Fitting weights to a `Sample`: sampling positions, logistic regression and least squares."""
