"""The one source of definitions: a game's terms with boards, and those of search and statistics."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ck_engine.evaluation.states import states_of
from ck_engine.evaluation.states.board import PHASES
from ck_engine.evaluation.states.columns import window_rows
from ck_engine.evaluation.states.geometry import RINGS
from ck_engine.game.notation import parse_moves
from ck_engine.game.position import Position, as_svg
from ck_engine.game.rules import Game

HOW_FEATURES_COUNT = (
    "A feature's value is its count for the player minus the same count for the opponent. Some "
    "features name a side: the player to move, the waiting player, the closer (who would fill the "
    "last square) or the opener (the closer's opponent). Such a feature counts 0 for the other "
    "side. "
    "The score is the sum of each feature times its weight."
)

# In every table of terms, a definition uses only the terms before it.
STATISTICAL_TERMS = {
    "feature": "A number that is counted on the board. A position's score is the sum of each "
    "feature times its weight.",
    "weight": "How much one feature counts in the score. Tuning is the search for the best "
    "weights.",
    "family": "A group of related features. A feature's name begins with its family.",
    "Elo": "A difference in strength. At +100 a player takes 64% of the points, and at +400 91%.",
    "95% interval": "The range that holds the true figure in 95 of 100 such measurements. A ± "
    "gives half its width.",
    "significant": "The 95% interval leaves out zero, so luck is an unlikely cause.",
    "opening": "The first few moves of a game. They are given, so that games differ.",
    "held-out": "Kept away from tuning and from every decision, so that it gives a fair test.",
    "pentanomial": "Each opening is played twice, with the sides swapped, and the two games count "
    "as one result. There are five possible results: 0, 0.5, 1, 1.5 or 2 points. That cancels much "
    "of an opening's luck.",
    "distinct": "A match's count of distinct games counts identical games only once, since a "
    "repeat shows nothing new.",
    "depth": "How many single moves a player looks ahead.",
    "winpaths": "A simple built-in player, which counts the ways in which each side can still win.",
    "study": "One job of tuning, with all its settings. The folder of its results is a run.",
    "confirmation": "The matches after tuning that measure the result, on held-out openings.",
    "checkpoint": "A short match during tuning, which measures the values so far.",
    "stage": "A part of the tuning that uses one method.",
    "seed": "The number that fixes a run's random choices. Another seed gives another result.",
    "influence": "The size of a weight, times how much its feature varies between positions.",
    "ablation": "A measure of how much strength changes without a family, or with it alone.",
    "Shapley": "A family's Shapley value, or fair share, is the Elo that it adds, averaged over "
    "every order in which the families could be added.",
    "interaction": "What two families gain together, beyond their gains apart. It is negative if "
    "they overlap, and positive if they need each other.",
    "log loss": "How badly the weights predict the results of games. Lower is better.",
}

# Only the manual shows the next two tables. Words as common as these would crowd a report.
SEARCH_TERMS = {
    "seat": "Which side a player has: seat 0 moves first, and seat 1 moves second.",
    "ply": "One move by one player. Depth is counted in plies.",
    "search": "How a player chooses a move. It tries its moves, the replies to them, and so on, "
    "and assumes that each side picks the move that is best for that side.",
    "node": "A position that the search visits. The number of nodes measures a search's work.",
    "leaf": "A node at which the search stops looking ahead, and scores the board as it stands.",
    "static score": "A position's score from its features and weights, with no search.",
    "alpha-beta pruning": "Skipping moves that cannot change the result. Once one reply shows "
    "that a move is worse than an earlier move, that reply refutes the move, and the other "
    "replies need no search.",
    "move ordering": "Trying the most promising moves first, so that pruning can skip more.",
    "transposition table": "A memory of positions that were already searched. It saves work when "
    "another order of moves leads to the same position.",
    "threat": "A move after which its player could win with one more piece. A double threat "
    "makes two such winning squares, and the opponent can block only one.",
    "quiet position": "A position in which neither player could win with one move.",
    "quiescence": "Searching past the depth limit until the position is quiet. A static score "
    "would mislead while a win is one move away.",
    "solver": "A search that goes on to the end of the game, and so proves whether a position is "
    "a win, a draw or a loss.",
}

METHOD_TERMS = {
    "pair": "Two games from the same opening, with the sides swapped.",
    "sequential test": "A match that stops as soon as its results can decide between two claims, "
    'such as "no gain" and "a gain of 10 Elo". It is also called an SPRT.',
    "optimizer": "A method that looks for better values, guided by the results of games.",
    "budget": "The number of games that an optimizer may play.",
    "self-play": "Games that a player plays against itself, to learn from their results.",
    "learning curve": "A plot of the Elo at each checkpoint, against the games played so far.",
}


class Example(NamedTuple):
    """A small board for a term. `marked` names squares as moves without gravity do."""

    moves: str
    marked: str
    caption: str
    game: str = "connect4"

    @property
    def position(self) -> Position:
        return Position(self.game, self.moves)

    @property
    def squares(self) -> set[int]:
        game = self.position.game
        empty = Position(f"{game.width}x{game.height}k{game.k}-nogravity")
        return {empty.square_of(move) for move in parse_moves(empty.game, self.marked)}

    def svg(self) -> str:
        return as_svg(self.position, self.squares)


EXAMPLES = {
    "line": Example("", "b1 c2 d3 e4", "One of the 69 lines of Connect Four."),
    "live line": Example(
        "374", "b1 c1 d1 e1", "The round pieces are in a live line that misses 2."
    ),
    "hot square": Example("27374", "a1 e1", "The round pieces have two hot squares."),
    "playable": Example("443", "a1 b1 c2 d3 e1 f1 g1", "These are playable in Connect Four."),
    "gap": Example(
        "233", "b1 c2 d3 e4", "This line's gap is 7: 3 drops in one column, and 4 in the next."
    ),
    "window": Example(
        "c4 d6 d4", "b4 c4 d4 e4 f4", "A window when 4 in a row wins.", "7x6k4-nogravity"
    ),
    "zugzwang": Example(
        "311212233", "d3", "The round pieces win if the other player must play under this square."
    ),
    "prospect": Example(
        "311212233", "a3 b3 c3 d3", "In Connect Four this line is a prospect of the round pieces."
    ),
}


def game_terms(game: Game) -> dict[str, str]:
    terms = _line_words(game) | _place_words(game)
    return terms | _parity_words(game) if game.gravity else terms


def terms_in(text: str, terms: Mapping[str, str]) -> dict[str, str]:
    """The terms that the text uses, and those that their definitions use in turn."""
    used = set[str]()
    while new := {term for term in terms.keys() - used if re.search(rf"(?i)\b{term}", text)}:
        used |= new
        text = " ".join(terms[term] for term in new)
    return {term: meaning for term, meaning in terms.items() if term in used}


def glossary(game: Game, meanings: Iterable[str]) -> dict[str, str]:
    """The game's terms that these meanings of features need."""
    return terms_in(" ".join(meanings), game_terms(game))


def _line_words(game: Game) -> dict[str, str]:
    live = "A line with none of the opponent's pieces"
    if game.neutral:
        live += ", at most two of the player's own, and at most two neutral ones"
    words = {
        "line": f"{game.k} squares in a row: horizontal, vertical or diagonal. Lines overlap.",
        "live line": f"{live}. The player can still win with it.",
        "miss": "A line that misses n has exactly n empty squares.",
        "hot square": "The empty square of a live line that misses 1.",
    }
    if not game.gravity:
        return words | {
            "playable": "Any empty square.",
            "window": f"{game.k + 1} squares in a row, with both ends empty and none of the "
            "opponent's pieces.",
        }
    return words | {
        "playable": "The lowest empty square of a column.",
        "gap": "The drops needed to fill a line: its empty squares, and all empty squares under "
        "them.",
        "2003 formula": "How Stefan Pantazi's 2-Connect-2 engine of 2003 valued a line by its gap.",
        "lowest hot square": "The lowest square in a column that is hot for either player.",
    }


def _place_words(game: Game) -> dict[str, str]:
    starts = [-(-phase * game.area // PHASES) for phase in range(PHASES)]
    phases = ", ".join(
        f"phase {number} starts at {start}" for number, start in enumerate(starts, 1)
    )
    return {
        "ring": _rings(game),
        "phase": f"The number of pieces on the board sets the phase: {phases}.",
        "tuple": "A small set of squares, with a weight for each arrangement of pieces on them and "
        "each side to move.",
    }


def _rings(game: Game) -> str:
    """Lines of even length have their middles between squares, so half columns count too."""
    if not game.gravity:
        return (
            f"A number from 0 to {RINGS - 1} for the distance from the center. Work out "
            f"{2 * RINGS} * (columns from the center) / {game.width} and {2 * RINGS} * (rows from "
            f"the center) / {game.height}. The ring is the larger result, rounded down. A line is "
            "in the ring of its midpoint."
        )
    columns = np.arange(game.width)
    rings = " ".join(map(str, states_of(game).ring(columns, 0 * columns)))
    return (
        "A number for the distance from the center. From left to right, the columns are in rings "
        f"{rings}. The formula is {2 * RINGS} * (columns from the center) / {game.width}, rounded "
        "down. A line is in the ring of its midpoint."
    )


def _parity_words(game: Game) -> dict[str, str]:
    states, seats = states_of(game), ("first", "second")
    odd_rows = ", ".join(map(str, 1 + np.flatnonzero(states.is_odd(np.arange(game.height)))))
    return {
        "opener": f"The {seats[1 - states.closer]} player, on this board.",
        "closer": f"The {seats[states.closer]} player, on this board. The closer would fill the "
        "last square.",
        "odd": f"A square with an odd number of squares above it: rows {odd_rows}, counted from 1 "
        "at the bottom. The others are even.",
        "lower part": "A column's lowest hot square, and the next "
        f"{window_rows(game) - 1} above that square. A column with no hot square has no lower "
        "part.",
        "deciding square": "The first hot square that you meet going up a column's lower part, "
        "with two exceptions. First, skip any even square that is hot for the opener alone. "
        "Second, the square directly above a skipped square does not count as hot for the closer. "
        "A deciding square that is hot for both players is called shared.",
        "zugzwang": "Having to play under an opponent's hot square as the board fills up. To see "
        "whom zugzwang favors, make four counts of the deciding squares. A counts the odd ones "
        "that are hot for the opener alone. B counts the odd ones that are hot for the closer "
        "alone. S counts the odd ones that are shared. E counts the even ones. Each count stops "
        "at 2. Zugzwang favors the opener if A>B, or if A=B and S=1. Otherwise it favors the "
        "closer if B=A+2, or S>0, or E>0. Otherwise it favors neither.",
        "prospect": "A live line that its player can hope to complete as the board fills up. For "
        "the opener, the line's empty squares must all be odd, and none may be above an even hot "
        "square of the closer. For the closer, they must all be even, and none may be above an "
        "odd hot square of the opener.",
    }
