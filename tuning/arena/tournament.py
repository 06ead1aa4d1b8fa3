"""Round robins."""

import html
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ck_engine import Game, InputError
from ck_engine.errors import unknown
from tuning.arena.duel import Duel, Played
from tuning.arena.match import Match, match_book, summarize
from tuning.arena.openings import MAX_OPENINGS
from tuning.arena.players import PlayerLike, game_for, make_player, one_limit
from tuning.arena.workers import Workers
from tuning.progress import Progress
from tuning.stats.ratings import find_cycles, fit_ratings

SCORINGS = {"chess": (0, 0.5, 1), "3-1-0": (0, 1, 3)}  # for a loss, a draw and a win
MAX_PLAYERS = 64
MAX_GAMES = 2_000_000


@dataclass(frozen=True, eq=False)
class Tournament:
    """`standings` are best first, with fitted Elo around a mean of zero and its 95% error.

    `cross_table` has each row player's share of the points against each column player. Each of
    `cycles` lists players who beat the next in the list, and the last of whom beats the first.

    >>> play_tournament(["random", "minimax", "winpaths"], pairs=20).standings.player[0]
    'winpaths'
    """

    standings: pd.DataFrame
    cross_table: pd.DataFrame
    cycles: list[list[str]]
    matches: dict[tuple[str, str], Match]
    scoring: str

    def to_dict(self) -> dict[str, Any]:
        return {
            "standings": self.standings.to_dict("records"),
            "scoring": self.scoring,
            "cycles": self.cycles,
            "matches": [match.to_dict() for match in self.matches.values()],
        }

    def notes(self) -> list[str]:
        first = next(iter(self.matches.values()))
        notes = [
            f"{first.game}, {first.games:,} games between every two players, {self.scoring} "
            f"scoring. Openings: {first.openings}.",
            "Elo is a Bradley-Terry fit around a mean of zero, with its 95% error.",
        ]
        for cycle in self.cycles:
            links = zip(cycle, [*cycle[1:], cycle[0]], strict=True)
            sure = all(self._clearly_beats(*link) for link in links)
            doubt = "" if sure else " (not every step is significant)"
            notes.append(f"Cycle: {' beats '.join([*cycle, cycle[0]])}{doubt}.")
        return notes + list(
            dict.fromkeys(it for match in self.matches.values() for it in match.notes())
        )

    def __str__(self) -> str:
        numbers = range(1, len(self.standings) + 1)
        shares = self.cross_table.set_axis(numbers, axis=0).set_axis(
            [f"vs {n}" for n in numbers], axis=1
        )
        table = (
            self.standings.set_axis(numbers)
            .round(1)
            .join(shares.map("{:.1%}".format, na_action="ignore"))
        )
        return "\n".join([table.to_string(na_rep="-"), *self.notes()])

    def _repr_html_(self) -> str:
        notes = "<br>".join(map(html.escape, self.notes()))
        return f"{self.standings.round(1).to_html(index=False)}<small>{notes}</small>"

    def _clearly_beats(self, a: str, b: str) -> bool:
        if (a, b) in self.matches:
            return self.matches[a, b].stats.interval[0] > 0
        return self.matches[b, a].stats.interval[1] < 0


def play_tournament(
    players: Sequence[PlayerLike] | Mapping[str, PlayerLike],
    game: Game | str | None = None,
    *,
    pairs: int = 100,
    scoring: str = "chess",
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    openings: int | str | Path | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Tournament:
    """Every two players play the same `pairs` openings from both sides. A mapping gives names.

    >>> len(play_tournament({"deep": "winpaths@depth=3", "shallow": "winpaths@depth=1"}).standings)
    2
    """
    entrants = list(players.values() if isinstance(players, Mapping) else players)
    if not 2 <= len(entrants) <= MAX_PLAYERS:
        raise InputError(f"a tournament has 2 to {MAX_PLAYERS} players, not {len(entrants)}")
    if len(entrants) * (len(entrants) - 1) * pairs > MAX_GAMES:
        raise InputError(f"a tournament has at most {MAX_GAMES:,} games; ask for fewer pairs")
    if scoring not in SCORINGS:
        raise unknown("scoring", scoring, SCORINGS)
    game = game_for(game, *entrants)
    limit = one_limit(game, depth, nodes, time)
    made = [make_player(entrant, game, limit) for entrant in entrants]
    labels = [
        it if isinstance(it, str) else player.name
        for it, player in zip(entrants, made, strict=True)
    ]
    names = _unique(list(players) if isinstance(players, Mapping) else labels)
    chosen = match_book(game, pairs, seed, openings)
    meetings = list(itertools.combinations(range(len(made)), 2))
    duels = [Duel(game, made[i], made[j], chosen.moves, seed * MAX_OPENINGS) for i, j in meetings]
    with (
        Workers(workers, scheduler, made) as pool,
        Progress("Tournament", sum(map(len, duels)), show=progress) as bar,
    ):
        results = pool.play(duels, bar)
    matches = {
        (names[i], names[j]): summarize(duel, played, chosen.description, pairs)
        for (i, j), duel, played in zip(meetings, duels, results, strict=True)
    }
    return _rank(names, dict(zip(meetings, results, strict=True)), matches, scoring)


def _rank(
    names: list[str],
    results: dict[tuple[int, int], Played],
    matches: dict[tuple[str, str], Match],
    scoring: str,
) -> Tournament:
    pairs = len(results[0, 1].points) // 2
    scores = np.full((len(names), len(names), pairs), 0.5)
    tally = np.zeros((len(names), 3), int)
    for (i, j), played in results.items():
        scores[i, j] = played.points.reshape(-1, 2).sum(axis=1) / 4
        scores[j, i] = 1 - scores[i, j]
        tally[i] += np.bincount(played.points, minlength=3)
        tally[j] += np.bincount(2 - played.points, minlength=3)
    elo, error = fit_ratings(scores)
    columns = {"player": names, "points": tally @ SCORINGS[scoring], "elo": elo, "elo_error": error}
    columns |= {"wins": tally[:, 2], "draws": tally[:, 1], "losses": tally[:, 0]}
    standings = pd.DataFrame(columns).sort_values(
        ["points", "elo"], ascending=False, ignore_index=True
    )
    shares, order = scores.mean(axis=2), list(standings.player)
    cross_table = pd.DataFrame(np.where(np.eye(len(names)), np.nan, shares), names, names).loc[
        order, order
    ]
    cycles = [[names[i] for i in cycle] for cycle in find_cycles(shares > 0.5)]
    return Tournament(standings, cross_table, cycles, matches, scoring)


def _unique(names: list[str]) -> list[str]:
    return [
        f"{name} #{names[: i + 1].count(name)}" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    ]
