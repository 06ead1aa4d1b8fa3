"""The board without gravity.

A piece changes few of the many live lines. So a move steps just the states that it touches, and
adds the differences of their table entries to a running score.
"""
