"""A search of one position, with the reasons for its choice."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ck_engine import (
    Game,
    InputError,
    Limit,
    Move,
    Position,
    Score,
    Searcher,
    SearchResult,
    Switches,
)
from ck_engine.errors import unknown
from ck_engine.game import as_svg, describe_result
from ck_engine.players import GradSpPlayer, Player, SearchPlayer, choose
from tuning.players.games import asking
from tuning.players.parsing import PlayerLike, default_limit, game_for, make_player, one_limit
from tuning.review.shares import family_shares, line_end
from tuning.table import Table
from tuning.table.formats import as_html

MAX_TREE_LEAVES = 100_000
_MOVES_DRAWN = 20
# Of a time limit, this goes to finding the best move, and the rest to the values of all moves.
_BEST_MOVE_SHARE = 0.6

Line = tuple[Move, ...]


@dataclass(frozen=True)
class Analysis:
    """A search's `result`, with tables of its `moves()` and `families()`. Notebooks draw it.

    All scores are for the side to move in `position`.

    >>> analyze("121212", depth=2).moves().score[0]
    'win in 1'
    """

    position: Position
    player: Player
    result: SearchResult | None = None
    every_move: SearchResult | None = None  # a second search, since exact values forbid cutoffs
    tree: dict[Line, Score] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        result = self.result
        if result is None:
            return {
                "move": None,
                "score": None,
                "depth": 0,
                "nodes": 0,
                "pv": [],
                "seconds": 0.0,
                "result": describe_result(self.position),
            }
        values = self.every_move.values if self.every_move else {}
        return {
            "move": str(result.move),
            **_score_fields(result.score),
            "depth": result.depth,
            "nodes": result.nodes,
            "pv": _words(result.line),
            "seconds": result.seconds,
            "iterations": list(_iterations(result)),
            "moves": [
                {"move": str(move), **_score_fields(score)} for move, score in values.items()
            ],
            "tree": [
                {"line": _words(line), **_score_fields(score)} for line, score in self.tree.items()
            ],
            "families": self.shares,
        }

    def moves(self) -> Table:
        """Every move's score, best first. A player without weights gives only its choice."""
        values = self.every_move.values if self.every_move else {}
        if self.result and not values:
            values = {self.result.move: self.result.score}
        rows = [(str(move), str(score)) for move, score in values.items()]
        table = Table(rows, columns=["move", "score"])
        table.title = f"Moves for {'xo'[self.position.turn]}, by {self.player}"
        return table

    def families(self) -> Table:
        """Each family's share of the score."""
        table = Table(self.shares.items(), columns=["family", "share"])
        is_proven = self.result and self.result.score.outcome
        table.title = (
            "The position's static score" if is_proven else "The score at the end of the best line"
        )
        return table

    def _repr_html_(self) -> str:
        best = [self.position.square_of(self.result.move)] if self.result else []
        tables = [self.moves().head(_MOVES_DRAWN), self.families()]
        parts = [as_svg(self.position, best), *(as_html(table) for table in tables if len(table))]
        columns = "".join(f"<div>{part}</div>" for part in parts)
        summary = str(self).splitlines()[-1]
        return (
            f'<p>{summary}</p><div style="display: flex; flex-wrap: wrap; gap: 2em">{columns}</div>'
        )

    def __str__(self) -> str:
        result = self.result
        if result is None:
            return f"{self.position}\n{describe_result(self.position)}"
        side = "xo"[self.position.turn]
        lines = [str(self.position), "", f"{self.player}; scores are for {side}, who is to move"]
        for table in (result.depths_text(), self.every_move and self.every_move.values_text()):
            lines += ["", table] if table else []
        if self.tree:
            lines += ["", "Tree of values"]
        for line, score in self.tree.items():
            lines.append(f"{'    ' * (len(line) - 1)}{line[-1]!s:>5}  {score}")
        if self.shares:
            width = max(map(len, self.shares))
            lines += ["", f"{self.families().title}, by family"]
            lines += [f"  {name:{width}}  {share:>+10.4g}" for name, share in self.shares.items()]
        lines += ["", str(result).splitlines()[0]]
        return "\n".join(lines)


def analysis_limit(game: Game, depth: int | None, nodes: int | None, time: float | None) -> Limit:
    """The limit given, or else twice the depth of a match."""
    if (depth, nodes, time) == (None, None, None):
        depth = 2 * (default_limit(game).depth or 1)
    return one_limit(game, depth, nodes, time)


def analyze(
    position: Position | str = "",
    player: PlayerLike = "tuned",
    game: Game | str | None = None,
    *,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    tree: int = 0,
    without: Sequence[str] = (),
    seed: int = 0,
) -> Analysis:
    """Search a position, or the one after some moves, as `ck analyze` does.

    `tree` is how many moves deep to list values. `without` names `Switches` to turn off.

    >>> print(analyze("4455", depth=4).result.score)
    win in 3
    """
    if not isinstance(position, Position):
        position = Position(game_for(game, player), position)
    switches = [name for name, value in vars(Switches()).items() if isinstance(value, bool)]
    without = [without] if isinstance(without, str) else without
    for name in set(without).difference(switches):
        raise unknown("switch", name, switches)
    made = make_player(player, position.game, analysis_limit(position.game, depth, nodes, time))
    return _explain(position, made, without, tree, seed)


def _explain(
    position: Position, player: Player, switched_off: Sequence[str], levels: int, seed: int
) -> Analysis:
    if max(len(position.legal_moves()), 2) ** min(levels, 64) > MAX_TREE_LEAVES:
        raise InputError(
            f"a tree of {levels} levels would have more than {MAX_TREE_LEAVES:,} leaves; ask for "
            "fewer levels"
        )
    if position.is_over:
        return Analysis(position, player)
    if not isinstance(player, SearchPlayer):
        switches = {"sorting"} if isinstance(player, GradSpPlayer) else set()
        if levels or set(switched_off) - switches:
            raise InputError(
                f"{player.name} cannot show a tree or turn off that technique; choose a player "
                "with weights"
            )
        return Analysis(position, player, _ask(position, player, not switched_off, seed))
    player = replace(
        player, switches=replace(player.switches, **dict.fromkeys(switched_off, False))
    )
    searcher = Searcher(position.game, player.weights, player.switches)
    limit, seconds = player.limit, player.limit.time
    if seconds:
        limit = replace(limit, time=_BEST_MOVE_SHARE * seconds)
    result = searcher.search(position, limit, seed=seed)
    if seconds:  # each level of the tree costs about as much as the values of every move
        limit = replace(limit, time=max(seconds - result.seconds, 0.001) / (1 + levels))
    every_move = searcher.search(position, replace(limit, depth=result.depth or 1), every_move=True)
    end = line_end(position, result)
    tree = dict(_branches(searcher, position, (), every_move.depth, levels))
    shares = {} if end.is_over else family_shares(player.weights, end, position.turn)
    return Analysis(position, player, result, every_move, tree, shares)


def _branches(
    searcher: Searcher, position: Position, line: Line, depth: int, levels: int
) -> Iterator[tuple[Line, Score]]:
    """Depth first, each line valued as a search to `depth` from the root values it."""
    if position.is_over or len(line) >= min(levels, depth):
        return
    seat = (position.turn + len(line)) % 2
    values = searcher.search(
        position, Limit(depth=depth - len(line)), every_move=True, seat=seat
    ).values
    for move, score in values.items():
        score = Score(score.value, score.plies and score.plies + len(line))
        yield (*line, move), -score if len(line) % 2 else score
        yield from _branches(searcher, position.play(move), (*line, move), depth, levels)


def _ask(position: Position, player: Player, sorting: bool, seed: int) -> SearchResult:
    if isinstance(player, GradSpPlayer):
        return choose(position, player.limit, sorting)
    started = time.perf_counter()
    with asking(player, position.game, seed) as ask:
        move, nodes, depth, score, _ = ask(position)
    seconds = time.perf_counter() - started
    return SearchResult(move, score or Score(math.nan), depth, nodes, seconds, (move,), (), {})


def _score_fields(score: Score) -> dict[str, Any]:
    value = None if math.isnan(score.value) else score.value
    return {"score": value, "outcome": score.outcome, "plies": score.plies}


def _iterations(result: SearchResult) -> Iterator[dict[str, Any]]:
    for step in result.iterations:
        score = _score_fields(step.score)
        yield {"depth": step.depth, **score, "nodes": step.nodes, "pv": _words(step.line)}


def _words(line: Line) -> list[str]:
    return [str(move) for move in line]
