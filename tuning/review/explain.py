"""A search of one position, with the reasons for its choice."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ck_engine import Game, InputError, Limit, Move, Position, Score, Searcher, SearchResult
from ck_engine.game import describe_result
from ck_engine.players import GradSpPlayer, Player, SearchPlayer, choose
from tuning.players.games import asking
from tuning.players.parsing import default_limit, one_limit
from tuning.review.shares import family_shares, line_end

MAX_TREE_LEAVES = 100_000
# Of a time limit, this goes to finding the best move, and the rest to the values of all moves.
_BEST_MOVE_SHARE = 0.6

Line = tuple[Move, ...]


@dataclass(frozen=True)
class Analysis:
    """All scores are for the side to move in `position`."""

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

    def __str__(self) -> str:
        result = self.result
        if result is None:
            return f"{self.position}\n{describe_result(self.position)}"
        side = "xo"[self.position.turn]
        lines = [str(self.position), "", f"{self.player}; scores are for {side}, who is to move"]
        if result.iterations:
            lines += ["", f"{'Depth':>5}  {'Score':>11}  {'Nodes':>13}  Line"]
        for step in result.iterations:
            moves = " ".join(_words(step.line))
            lines.append(f"{step.depth:>5}  {step.score!s:>11}  {step.nodes:>13,}  {moves}")
        if self.every_move and (values := self.every_move.values):
            lines += ["", f"Moves at depth {self.every_move.depth}"]
            lines += [f"{move!s:>5}  {score!s:>11}" for move, score in values.items()]
        if self.tree:
            lines += ["", "Tree of values"]
        for line, score in self.tree.items():
            lines.append(f"{'    ' * (len(line) - 1)}{line[-1]!s:>5}  {score}")
        if self.shares:
            width, title = max(map(len, self.shares)), "The score at the end of the best line"
            if result.score.outcome:
                title = "The position's static score"
            lines += ["", f"{title}, by family"]
            lines += [f"  {name:{width}}  {share:>+10.4g}" for name, share in self.shares.items()]
        effort = f"{result.nodes:,} nodes in {result.seconds:.3f} s"
        lines += ["", f"Best move: {result.move} ({result.score}; {effort})"]
        return "\n".join(lines)


def analysis_limit(game: Game, depth: int | None, nodes: int | None, time: float | None) -> Limit:
    """The limit given, or else twice the depth of a match."""
    if (depth, nodes, time) == (None, None, None):
        depth = 2 * (default_limit(game).depth or 1)
    return one_limit(game, depth, nodes, time)


def explain(
    position: Position, player: Player, switched_off: Sequence[str], levels: int, seed: int
) -> Analysis:
    if max(len(position.legal_moves()), 2) ** min(levels, 64) > MAX_TREE_LEAVES:
        raise InputError(
            f"a tree of {levels} levels would have more than {MAX_TREE_LEAVES:,} leaves"
        )
    if position.is_over:
        return Analysis(position, player)
    if not isinstance(player, SearchPlayer):
        switches = {"sorting"} if isinstance(player, GradSpPlayer) else set()
        if levels or set(switched_off) - switches:
            raise InputError(f"{player.name} has no tree to show and no such switch")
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
        move = ask(position)
    return SearchResult(move, Score(0.0), 0, 0, time.perf_counter() - started, (move,), (), {})


def _score_fields(score: Score) -> dict[str, Any]:
    return {"score": score.value, "outcome": score.outcome, "plies": score.plies}


def _iterations(result: SearchResult) -> Iterator[dict[str, Any]]:
    for step in result.iterations:
        score = _score_fields(step.score)
        yield {"depth": step.depth, **score, "nodes": step.nodes, "pv": _words(step.line)}


def _words(line: Line) -> list[str]:
    return [str(move) for move in line]
