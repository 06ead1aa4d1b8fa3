"""Fitting weights to `Examples`: sampling positions, logistic regression and least squares."""
