"""What the tuples of `champion` know that the hand-written features do not.

Its score is regressed on the hand-written features. That gives their best imitation of it, and
what is left over is traced to the arrangements that go with it.
"""

import sys

import numpy as np
from scipy import sparse
from tables import elo, show

import tuning
from ck_engine import features, weights_for

RIDGE = 10.0
SHOWN = 8


def match(a, b, **options):
    return tuning.play_match(a, b, "connect4", progress=False, **options)


def quiet_positions(player, pairs):
    """Three from each of its games, on openings longer than any that it is measured on here."""
    ends, random = (
        match(player, "tuned", pairs=pairs, depth=2, openings=8).positions(),
        np.random.default_rng(0),
    )
    drawn = (end.history[ply] for end in ends for ply in random.integers(8, end.count, 3))
    return [
        position
        for position in drawn
        if not any(position.play(move).is_over for move in position.legal_moves())
    ]


def feature_rows(positions, weights):
    batches = (positions[at : at + 100] for at in range(0, len(positions), 100))
    of = weights.feature_set()
    return sparse.vstack(
        [sparse.csr_array(np.asarray(features(batch, 0, of))) for batch in batches], "csc"
    )


def main(name):
    champion = weights_for(name, "connect4")
    names, written = champion.names, len(champion.feature_set().base)
    positions = quiet_positions(champion, 1500)
    rows = feature_rows(positions, champion)
    scores, known = rows @ champion.array, rows[:, :written].toarray()
    fitted = np.arange(len(positions)) < len(positions) // 2

    def regression(columns, targets):
        gram = columns[fitted].T @ columns[fitted] + RIDGE * np.eye(columns.shape[1])
        return np.linalg.solve(gram, columns[fitted].T @ targets[fitted])

    slopes = regression(known, scores)
    left = scores - known @ slopes
    print(f"Over {(~fitted).sum():,} unseen positions, the hand-written features explain")
    print(f"{1 - left[~fitted].var() / scores[~fitted].var():.0%} of the score's variance.")

    imitation = champion.with_array(np.append(slopes, np.zeros(len(champion) - written)))
    players = {"`champion`": champion, "Its hand-written imitation": imitation}
    results = [(label, elo(match(player, "tuned", pairs=500))) for label, player in players.items()]
    show("At depth 4", ["Weights", "Against `tuned`"], results)

    # An arrangement is chosen on one half of the positions, and measured on the other.
    tuples, table = rows[:, 3 * written :], []
    sizes = np.sqrt(tuples[fitted].power(2).sum(axis=0) + 50)
    rest = left.copy()
    for _ in range(SHOWN):
        best = np.abs(rest[fitted] @ tuples[fitted] / sizes).argmax()
        column = tuples[:, [best]].toarray().ravel()
        rest -= column * (column @ rest) / (column @ column)
        effects = (np.sign(column) * left)[~fitted & (column != 0)] / scores.std()
        error = 1.96 * effects.std(ddof=1) / np.sqrt(len(effects))
        table.append(
            (f"`{names[3 * written + best]}`", len(effects), f"{effects.mean():+.2f} ± {error:.2f}")
        )
    show(
        "Left over for the side to move, in spreads of the score", ["Tuple", "Seen", "Mean"], table
    )


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "champion")
