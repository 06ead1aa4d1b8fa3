"""`Tables`, with each kind's plain computation, against the kernel."""

import pickle

import naive
import pytest
from support import KINDS, noise, random_positions, random_weights

from ck_engine import InputError, Position, Searcher, features, weights_for
from ck_engine.evaluation import Tables


@pytest.mark.parametrize("game", KINDS)
def test_the_tables_give_the_kernels_score_exactly(game):
    weights = random_weights(game, custom=[noise])
    tables, searcher = Tables(weights, weights.game), Searcher(game, weights)
    for position in random_positions(game, 20):
        for seat in (0, 1):
            assert naive.table_score(tables, position, seat) / tables.scale == searcher.evaluate(
                position, seat
            )


def test_weights_refuse_the_features_of_other_rules():
    with pytest.raises(InputError, match="cannot play 7x6k4"):
        weights_for("tuned", "gomoku") @ features(Position("connect4", "44"), seat=0)


def test_features_keep_their_names_through_pickling():
    rows = pickle.loads(pickle.dumps(features([Position("connect4", "4")], seat=0)))
    assert rows["paths.missing3"].tolist() == [7]
    assert (weights_for("winpaths") @ rows).tolist() == [7]
