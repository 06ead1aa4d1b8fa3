"""The small boards show what their captions say, by the slow count of features."""

import naive

from ck_engine import Game
from ck_engine.evaluation import EXAMPLES, game_terms
from ck_engine.game import lines


def test_each_board_is_of_a_term_and_marks_what_it_names():
    assert EXAMPLES.keys() <= {
        *game_terms(Game.parse("connect4")),
        *game_terms(Game.parse("gomoku")),
    }
    every_line = list(map(set, lines(Game.parse("connect4"))))
    assert len(every_line) == 69
    for term in ("line", "live line", "gap", "prospect"):
        assert EXAMPLES[term].squares in every_line
    for term in ("hot square", "zugzwang"):
        assert EXAMPLES[term].squares == EXAMPLES[term].position.hot_squares(0)
    position = EXAMPLES["playable"].position
    assert EXAMPLES["playable"].squares == set(map(position.square_of, position.legal_moves()))
    for term, part in (("zugzwang", "opener.zugzwang"), ("prospect", "prospects")):
        counts = naive.terms(EXAMPLES[term].position, 0)
        assert any(count > 0 for name, count in counts.items() if part in name)
