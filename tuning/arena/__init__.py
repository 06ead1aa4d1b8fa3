"""Openings, matches and tournaments, and the workers that play them."""
