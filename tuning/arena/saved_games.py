"""Finished games as the lines of a positions file."""

from collections.abc import Iterator, Sequence

from ck_engine import Game, Position
from ck_engine.game import NO_MOVE, decode_move, replay
from tuning.arena.batch import Played
from tuning.data.record import DRAW, FIRST_WINS, SECOND_WINS

_RESULTS = (SECOND_WINS, DRAW, FIRST_WINS)  # by the first player's half points


def game_lines(
    game: Game, a: str, b: str, played: Played, opening_lengths: Sequence[int]
) -> Iterator[str]:
    """A heading, and then a line for each game. `a` moved first in the first game of each pair."""
    yield _one_line(f"# {game}: A is {a}, B is {b}")
    words = [str(decode_move(game, code)) for code in range(2 * game.area)]
    forfeits = {forfeit.game: forfeit for forfeit in played.forfeits}
    for number, (row, points) in enumerate(zip(played.moves, played.points, strict=True)):
        codes, forfeit = row[row != NO_MOVE].tolist(), forfeits.get(number)
        a_is_first = number % 2 == 0
        fields = [
            " ".join(words[code] for code in codes) or Position(game).board,
            _RESULTS[points if a_is_first else 2 - points],
            "A moved first" if a_is_first else "B moved first",
            f"forfeit: {forfeit.kind}" if forfeit else _ending(game, codes, is_draw=points == 1),
            f"opening {opening_lengths[number // 2]}",
            f"{a} against {b}" if a_is_first else f"{b} against {a}",
        ]
        if forfeit:
            fields.append(f"{forfeit.player} {forfeit.reason}")
        yield "\t".join(map(_one_line, fields))


def _ending(game: Game, codes: list[int], is_draw: bool) -> str:
    if not is_draw:
        return "line"
    if game.neutral and replay(game, codes).winning_lines:
        return "double line"
    return "full board"


def _one_line(text: str) -> str:
    return " ".join(text.split())
