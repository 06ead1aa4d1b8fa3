"""The trial of a study's own players, and the check that they are the same when it resumes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ck_engine import Game
from ck_engine.players import Player
from ck_engine.search import Stop
from tuning.arena.arena import Arena
from tuning.arena.batch import NODES, Batch
from tuning.arena.openings import SELECTION, TUNING, book
from tuning.arena.trial import TRIAL_GAMES, try_parameters, try_rival
from tuning.journal.events import Trial
from tuning.journal.run import RunJournal
from tuning.optimizers.tunable import Parameters
from tuning.players.sameness import as_recorded, change_in
from tuning.study.plan import Plan


def try_players(plan: Plan, arena: Arena, journal: RunJournal) -> None:
    """A broken player costs no budget."""
    tunable, game, records = plan.tunable, plan.games[0], {}
    if plan.players and not journal.trial:
        openings = book(game, TUNING, TRIAL_GAMES, plan.seed, plan.conditions.openings, False)
        games = journal.plan.games - journal.games + plan.confirmation_games
        for key, rival in plan.players.items():
            batch = Batch(game, tunable.player(tunable.origin), rival, openings, plan.seed, False)
            share = 1 if key == "engine" else len(plan.conditions.opponents)
            records[key] = try_rival(arena, batch, key == "engine", games // share)
        if isinstance(tunable, Parameters) and not journal.games:
            records["engine"] |= try_parameters(
                tunable.player, tunable.origin, tunable.far, plan.games
            )
        journal.append(Trial(records))


def without_idle(plan: Plan, journal: RunJournal) -> Plan:
    """Parameters that changed nothing in the trial are not tuned."""
    if isinstance(plan.tunable, Parameters) and (idle := journal.record_of("engine").get("idle")):
        return replace(plan, tunable=plan.tunable.holding(idle))
    return plan


def check_players(
    players: dict[str, Player], make: Callable[[Any], Player], journal: RunJournal
) -> None:
    """`make` turns the study's values into a player."""
    for key, player in players.items() if journal.games or journal.trial else ():
        game, record = Game.parse(journal.header.study["game"][0]), journal.record_of(key)
        is_heuristic = key == "engine" and "heuristic" in journal.header.study
        is_old = is_heuristic and journal.checkpoints and not journal.trial
        change = _change_since_checkpoint(player, game, journal) if is_old else None
        if change := change_in(player, game, record, make) if change is None else change:
            who = f"opponent {player.name}" if key != "engine" else "engine"
            raise journal.differs(
                f"its {'heuristic' if is_heuristic else who} has changed: {change}"
            )


def _change_since_checkpoint(start: Player, game: Game, journal: RunJournal) -> str | None:
    """Version 0.2.0 kept only a heuristic's match against itself. None if it plays by chance."""
    study, stored = journal.header.study, journal.checkpoints[0].match
    openings = book(game, SELECTION, 1000, study["seed"], study.get("openings"), False)
    start = as_recorded(start, {"old ties": True})
    batch = Batch(game, start, start, openings.first(stored["pairs"]), study["seed"])
    if (nodes := batch.play(Stop()).work[:, NODES].tolist()) == stored["nodes_by_side"]:
        return ""
    is_steady = not start.limit.time and batch.play(Stop()).work[:, NODES].tolist() == nodes
    return "it now plays differently" if is_steady else None
