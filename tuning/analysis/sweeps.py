"""How strength changes with one value, with the game, or with the depth."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import DEFENSE, SEATS, base_name, preset, select
from ck_engine.players import SearchPlayer
from tuning.analysis.measuring import analysis_of
from tuning.analysis.own_numbers import variants_of
from tuning.analysis.source import SourceLike, open_source, run_of
from tuning.players.parsing import game_for
from tuning.table import Table


def sweep(
    source: SourceLike,
    name: str,
    values: Iterable[float],
    *,
    game: Game | str | None = None,
    depth: int | None = None,
    **options: Any,
) -> Table:
    """Try each value for one weight or parameter, and measure its Elo against the original.

    For a family or prefix, each value multiplies the weights. For `defense.first` or
    `defense.second`, it multiplies the opponent's score. `options` are those of `ablate`.

    >>> sweep("untuned", "double_threats.stacked", [0, 120], pairs=50).value.tolist()
    [0, 120]
    """
    values, run = list(values), run_of(source)
    if run and run.parameters is not None:
        game, title, source_name = game_for(game, run), name, run.name
        changes = [{name: value} for value in values]
        reference, *variants = variants_of(run, game, Limit(depth=depth), changes)
    else:
        opened, name = open_source(source, game, depth), name.strip().lower()
        game, weights, source_name = opened.game, opened.weights, opened.name
        title = name if name in weights else f"factor on {name}"
        variants = [opened.player(_varied(weights, name, value)) for value in values]
        reference = opened.player(weights, "reference")
    with analysis_of(source_name, run, **options) as analysis:
        batches = (analysis.batch(game, variant, reference) for variant in variants)
        rows = analysis.rows("Sweeping", [{"value": value} for value in values], batches)
        note = "Elo is logistic, against the unchanged values, with 95% intervals."
        caption = f"Each row gives one value to {'the ' * (title != name)}{title}."
        return analysis.table(rows, title, caption, [note])


def _varied(weights: Weights, name: str, value: float) -> Weights:
    factors = {
        f"{DEFENSE}.{seat}": factor for seat, factor in zip(SEATS, weights.defense, strict=True)
    }
    if name in factors:
        return weights.with_defense(*(factors | {name: value}).values())
    names = select(weights, [name])
    if name not in weights:
        chosen = set(names)
        is_scaled = [other in chosen or base_name(other) in chosen for other in weights]
        return weights.with_array(np.where(is_scaled, value, 1) * weights.array)
    # The defensive copies follow, so that the opponent's terms stay in the same proportion.
    changed = {name: value}
    for seat, factor in factors.items():
        if (copy := f"{seat}.{name}") in weights:
            changed[copy] = weights[copy] + (factor - 1) * (value - weights[name])
    return weights.replace(changed)


def transfer(
    source: SourceLike,
    *,
    games: Iterable[Game | str] | None = None,
    depths: Iterable[int] | None = None,
    **options: Any,
) -> Table:
    """Elo over `winpaths` in other games and at other depths. `options` are those of `ablate`.

    Every row has the same weights, so a built-in player stands for its weights in the first game.

    >>> transfer("untuned", games=["8x7k4"], depths=[2, 3], pairs=50).depth.tolist()
    [2, 3]
    """
    games = [Game.parse(game) for game in games or ()]
    opened = open_source(source, games[0] if games else None)
    limits = [Limit(depth=depth) for depth in depths or ()]
    with analysis_of(opened.name, opened.run, **options) as analysis:
        batches = []
        for game, given in itertools.product(games or [opened.game], limits or [Limit()]):
            limit = given or open_source(source, game).limit
            opened.weights.check_rules(game)
            player = SearchPlayer(opened.name, limit, opened.weights)
            baseline = SearchPlayer("winpaths", player.limit, preset("winpaths", game))
            batches.append(analysis.batch(game, player, baseline))
        cases = [{"game": str(batch.game), "depth": batch.a.limit.depth} for batch in batches]
        rows = analysis.rows("Transferring", cases, batches)
        note = "Elo is logistic, with 95% intervals. Both sides have the same limit."
        caption = "Each row compares the same weights with winpaths."
        return analysis.table(rows, "Against winpaths", caption, [note])
