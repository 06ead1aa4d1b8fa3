"""Questions about the numbers of a user's own engine or heuristic."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ck_engine import Game, InputError, Limit
from ck_engine.errors import unknown
from ck_engine.players import Player
from tuning.analysis.measuring import analysis_of
from tuning.analysis.source import GameChoice, each_condition
from tuning.optimizers.tunable import Choice
from tuning.players import HeuristicPlayer, game_for, one_limit
from tuning.study.ranges import within
from tuning.study.run import Run
from tuning.table import Table


def variants_of(
    run: Run, game: Game, limit: Limit, changes: Sequence[dict[str, Any]]
) -> list[Player]:
    """The run's result, and then that result with each of the changes."""
    if limit and not run.study.heuristic:
        raise InputError("an engine of your own sets its own depth; leave depth out")
    changes = [{key: _checked(run, key, one[key]) for key in one} for one in changes]
    player = run.player(game, limit)
    if isinstance(player, HeuristicPlayer):
        player = within(player, run.journal.header.study["parameters"])
        players: list[Player] = [player.with_values(one) for one in changes]
    else:
        players = [run.player(game, changed=one) for one in changes]
    names = (", ".join(f"{key}={value}" for key, value in one.items()) for one in changes)
    return [player, *(replace(one, name=name) for one, name in zip(players, names, strict=True))]


def ablate_numbers(
    run: Run, groups: Sequence[str] | None, game: GameChoice, *limits: Any, **options: Any
) -> Table:
    """A group is the name of a number, or several joined by `+`. Removing one makes it zero."""
    numbers = (one for one in run.declared if one.axes and not isinstance(one.start, str))
    groups = list(dict.fromkeys(groups or (one.name for one in numbers)))
    changes = [{name.strip(): 0 for name in group.split("+")} for group in groups]
    with analysis_of(run.name, run, **options) as analysis:
        tables = []
        for board, *given in dict.fromkeys(each_condition(game, *limits)):
            board = game_for(board, run)
            limit = one_limit(board, *given) if given != [None] * len(given) else Limit()
            full, *variants = variants_of(run, board, limit, changes)
            batches = (analysis.batch(board, variant, full) for variant in variants)
            rows = analysis.rows("Ablating", [{"family": group} for group in groups], batches)
            tables.append(analysis.table(rows, "number removed", "", []))
            analysis.save(tables[-1], merge=True)
    return pd.concat(tables, ignore_index=True)


def _checked(run: Run, name: str, value: Any) -> Any:
    declared = {parameter.name: parameter for parameter in run.declared}
    if name not in declared:
        raise unknown("parameter", name, declared)
    if isinstance(parameter := declared[name], Choice):
        if value not in parameter.choices:
            raise unknown(f"choice of {name}", str(value), map(str, parameter.choices))
        return parameter.choices[parameter.choices.index(value)]
    if parameter.integer and value != int(value):
        raise InputError(f"{name} is a whole number, and cannot be {value}")
    return int(value) if parameter.integer else float(value)
