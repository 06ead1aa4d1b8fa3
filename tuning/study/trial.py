"""A few games of the engines and functions that a study names, before any budget is spent.

A broken one then costs nothing. The games are kept, so that a resumed study can tell whether its
players still make the same moves.
"""

from ck_engine import InputError
from tuning.arena.arena import Arena
from tuning.arena.batch import MOVES, Batch
from tuning.arena.openings import TUNING, book
from tuning.journal.events import Trial
from tuning.journal.log import DAMAGE
from tuning.journal.run import RunJournal
from tuning.players import FunctionPlayer, OutsidePlayer, RecordedGame, plays_differently
from tuning.study.plan import Plan

_GAMES = 3


def try_players(plan: Plan, arena: Arena, journal: RunJournal) -> None:
    rivals = {
        key: player
        for key, player in plan.players.items()
        if isinstance(player, OutsidePlayer | FunctionPlayer)
    }
    if not rivals or journal.trial:
        return
    game, start, recorded = plan.games[0], plan.tunable.player(plan.tunable.origin), {}
    openings = book(game, TUNING, _GAMES, plan.seed, plan.conditions.openings, progress=False)
    with arena.progress("Trying the engines", len(openings) * len(rivals)):
        for key, rival in rivals.items():
            batch = Batch(game, start, rival, openings, plan.seed, paired=False)
            (played,) = arena.play([batch])
            for forfeit in played.forfeits:
                if forfeit.side == 0 or key == "engine":
                    raise InputError(
                        f"engine: failed a trial game with {forfeit.player}: it {forfeit.reason}"
                    )
                if not played.work[1, MOVES]:
                    raise InputError(
                        f"opponents: {forfeit.player} never made a move: it {forfeit.reason}"
                    )
            games = batch.recorded(played, 1) + (
                batch.recorded(played, 0) if key == "engine" else []
            )
            recorded[key] = {"identity": rival.identity, "games": games}
    journal.append(Trial(recorded))


def check_players(plan: Plan, journal: RunJournal) -> None:
    """Refuse a player that has changed in a way that its identity does not show."""
    for key, stored in journal.trial.players.items() if journal.trial else ():
        try:
            player, games = plan.players[key], [RecordedGame(*game) for game in stored["games"]]
            identity = stored["identity"]
        except DAMAGE:
            raise InputError(f"{journal.path}: its trial games are damaged") from None
        if identity != player.identity or plays_differently(player, plan.games[0], games):
            who = "engine" if key == "engine" else f"opponent {player.name}"
            raise journal.differs(f"its {who} has changed, and makes other moves")
