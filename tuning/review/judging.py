"""What each move of a game was worth: exactly where the solver is quick, and else by search."""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from ck_engine import Game, Limit, Move, Position, Score, Searcher, Solution
from ck_engine.evaluation import TUPLES
from ck_engine.players import SearchPlayer
from ck_engine.text import show_as_text
from tuning.review.shares import difference
from tuning.review.solving import Oracle

# The number that stands for a proven win, before its distance is taken off.
_WIN = 1e9
_OPPOSITE = {"win": "loss", "draw": "draw", "loss": "win"}
_FEATURES_KEPT, _FEATURES_SHOWN = 5, 2


class Value(NamedTuple):
    """For the player who moves. With a proven `outcome`, `plies` counts the moves to the end."""

    score: float
    outcome: str | None = None
    plies: int | None = None

    @classmethod
    def proven(cls, outcome: str, plies: int) -> "Value":
        return cls(
            {"win": _WIN - plies, "draw": 0.0, "loss": plies - _WIN}[outcome], outcome, plies
        )

    @classmethod
    def of(cls, found: Score | Solution) -> "Value":
        if found.outcome and found.plies is not None:
            return cls.proven(found.outcome, found.plies)
        assert isinstance(found, Score)
        return cls(found.value)

    @property
    def rank(self) -> int:
        """An open game ranks with a draw."""
        return {"win": 1, "loss": -1}.get(self.outcome or "", 0)

    def one_move_earlier(self) -> "Value":
        """The value of the move that led here, for the player who made it."""
        if self.outcome and self.plies is not None:
            return Value.proven(_OPPOSITE[self.outcome], self.plies + 1)
        return Value(0.0 - self.score)

    def __str__(self) -> str:
        return "draw" if self.outcome == "draw" else str(Score(self.score, self.plies))


@dataclass(frozen=True)
class JudgedMove:
    """A move from `position`. `best` is the move itself, if none is better.

    `features` has those that differ most right after the two moves. Positive ones favor `best`.
    `meanings` says what each of them counts.
    """

    position: Position
    move: Move
    value: Value
    best: Move
    best_value: Value
    is_exact: bool
    worsens: bool  # the outcome, and not only the score
    features: dict[str, float] = field(default_factory=dict)
    meanings: dict[str, str] = field(default_factory=dict)

    @property
    def number(self) -> int:
        """Counted from 1, at the game's first move."""
        return len(self.position.history)

    @property
    def tactic(self) -> str | None:
        """A difference too immediate for features to explain."""
        if self.best == self.move:
            return None
        if self.best_value == Value.proven("win", 1):
            return "misses a win in one"
        return "allows a win in one" if self.value == Value.proven("loss", 2) else None

    @property
    def reason(self) -> str:
        """In a few words, what the better move gains."""
        largest = islice(self.features.items(), _FEATURES_SHOWN)
        return self.tactic or "; ".join(
            f"{self.meanings[name]} ({gain:+.3g})" for name, gain in largest
        )

    def __str__(self) -> str:
        better = "" if self.best == self.move else f"; better is {self.best} ({self.best_value})"
        return f"Move {self.number}: {self.move} ({self.value}){better}"

    _repr_pretty_ = show_as_text

    def to_dict(self) -> dict[str, Any]:
        return {
            "move": str(self.move),
            **self.value._asdict(),
            "best": str(self.best),
            **{f"best_{name}": part for name, part in self.best_value._asdict().items()},
            "exact": self.is_exact,
            "worsens": self.worsens,
            "tactic": self.tactic,
            "features": self.features,
        }


class Judge:
    def __init__(self, player: SearchPlayer, game: Game, oracle: Oracle) -> None:
        self._player, self._solve = player, oracle.solve_in_game
        self._searcher = Searcher(game, player.weights, player.switches)
        self._meanings = {one.name: one.meaning for one in player.weights.feature_set(game).base}

    def moves(self, end: Position) -> list[JudgedMove]:
        """Backward, so that each position profits from what is known of the next.

        The solver is patient until it has found the decisive move.
        """
        judged: list[JudgedMove] = []
        solution = self._solve(end, is_patient=True)
        is_solving = solution.outcome != "unknown"
        later = Value.of(solution) if is_solving else None  # the next position's value, if proven
        for after in reversed(end.history[1:]):
            position, move = after.previous, after.last_move
            assert position is not None
            assert move is not None
            known = later.one_move_earlier() if later else None
            is_decided = any(later_move.worsens for later_move in judged)
            solution = self._solve(position, is_patient=not is_decided, is_hopeless=not is_solving)
            if known and solution.move:
                later = Value.of(solution)
                worsens = known.rank < later.rank
                judgment = JudgedMove(position, move, known, solution.move, later, True, worsens)
            else:
                is_solving = False  # earlier positions are harder still, unless they are looked up
                judgment, later = self._search(position, move, known)
                later = Value.of(solution) if solution.move else later
            judged.append(self._explained(judgment))
        return judged[::-1]

    def _search(
        self, position: Position, move: Move, known: Value | None
    ) -> tuple[JudgedMove, Value | None]:
        """The move as the search sees it, and the position's value if that is proven."""
        limit, after = self._player.limit, position.play(move)
        result = self._searcher.search(position, limit)
        value = best_value = Value.of(result.score)
        if known and (known.outcome == "win" or after.is_over):
            value = known
        elif move != result.move:
            if not best_value.outcome:  # to look equally far
                limit = Limit(depth=max(result.depth - 1, 1))
            reply = self._searcher.search(after, limit, seat=position.turn)
            value = Value.of(reply.score).one_move_earlier()
        proven = best_value if best_value.outcome else None
        if value.outcome == "win":
            proven = value if value.score >= best_value.score else best_value
        # A loss that only hindsight shows is no fault of this move: the others may lose as well.
        worsens = value.rank < best_value.rank
        best = result.move if value.score < best_value.score else move
        # Hindsight says nothing of the other move, so only a proof can be set against it.
        if known and known.outcome != value.outcome:
            is_proven_better = best_value.outcome and best_value.rank > known.rank
            best, worsens = (result.move, True) if is_proven_better else (move, False)
        value = known or value
        if best == move:
            best_value = value
        return JudgedMove(position, move, value, best, best_value, False, worsens), proven

    def _explained(self, judgment: JudgedMove) -> JudgedMove:
        if judgment.is_exact and judgment.value == judgment.best_value:
            return replace(judgment, best=judgment.move)
        ends = [judgment.position.play(move) for move in (judgment.best, judgment.move)]
        if judgment.best == judgment.move or judgment.tactic or any(end.is_over for end in ends):
            return judgment
        shares = difference(self._player.weights, ends[0], ends[1], judgment.position.turn)
        kept = dict(islice(shares.items(), _FEATURES_KEPT))
        words = {TUPLES: "Patterns of pieces"} | self._meanings
        return replace(
            judgment, features=kept, meanings={name: words[name] or name for name in kept}
        )
