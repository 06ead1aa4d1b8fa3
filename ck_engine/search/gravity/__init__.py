"""The board with gravity.

A drop changes the gap of most lines that are near its column, and few lines are live. So a move
only adds a vector to the lines' codes and updates sets of lines, and the score is summed over
those sets when a leaf asks for it.
"""
