"""The three sets of openings, which keep what is tuned on apart from what is measured on."""

from tuning.data.replay import Flags, Keys

TUNING, SELECTION, HELD_OUT = "tuning", "selection", "held-out"
# An opening's hash, modulo 100, puts it in one set for good, whatever the seed. The held-out set
# is the largest so that measurements can use the shortest openings.
SETS = {HELD_OUT: (0, 55), SELECTION: (55, 70), TUNING: (70, 100)}
ALL = "all"


def in_set(keys: Keys, part: str) -> Flags:
    """Which of the openings with these `position_keys` are in that set."""
    low, high = SETS.get(part, (0, 100))
    return (low <= keys % 100) & (keys % 100 < high)


def share_of(part: str) -> float:
    low, high = SETS.get(part, (0, 100))
    return (high - low) / 100
