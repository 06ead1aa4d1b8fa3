"""Elo, the sequential test and ratings, as fishtest defines them."""
