"""Round robins and gauntlets."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ck_engine import Game, InputError
from ck_engine.errors import unknown
from ck_engine.players import Player
from tuning.arena.arena import Arena
from tuning.arena.folder import Pairing
from tuning.arena.match import Match, caveats, forfeit_notes
from tuning.arena.openings import OpeningChoice
from tuning.arena.playing import play_pairings, renamed, told_apart
from tuning.arena.trial import note_ignored_limit
from tuning.ownership import write_files
from tuning.players import PlayerLike, game_for, make_player, one_limit
from tuning.stats.ratings import find_cycles, fit_ratings
from tuning.table import Table, format_table
from tuning.table.formats import as_html

SCORINGS = {"chess": (0, 0.5, 1), "3-1-0": (0, 1, 3)}  # for a loss, a draw and a win
MAX_PLAYERS = 64
MAX_GAMES = 2_000_000


@dataclass(frozen=True, eq=False)
class Tournament:
    """`standings` are best first, with fitted Elo and its 95% interval.

    `cross_table` has each row player's share of the points against each column player. `cycles`
    lists circles of players, such as A beats B, B beats C and C beats A.

    >>> play_tournament(["random", "minimax", "winpaths"], pairs=20).standings.player[0]
    'winpaths'
    """

    standings: pd.DataFrame
    cross_table: pd.DataFrame
    cycles: list[list[str]]
    matches: dict[tuple[str, str], Match]
    scoring: str
    reference: list[str]  # the players whose mean Elo is zero
    cut_off: list[str]  # those whose interval ends where the games can show no more
    gauntlet: bool = False
    stopped: bool = False  # by Ctrl-C, with pairs left to play

    def save_games(self, path: str | Path, *, force: bool = False) -> None:
        """Write the games of each match, as `Match.save_games` does."""
        write_files({Path(path): self.games_as_text()}, force)

    def games_as_text(self) -> str:
        return "".join(match.games_as_text() for match in self.matches.values())

    def table(self) -> Table:
        """The standings with their conditions, for `format_table` and `write_table`."""
        first = next(iter(self.matches.values()))
        games = sum(match.games for match in self.matches.values())
        title = f"{'Gauntlet' if self.gauntlet else 'Round robin'} in {first.game}"
        title += caveats(list(self.matches.values()), self.stopped)
        conditions = {"game": first.game, "openings": first.openings, "games": games}
        return Table.of(self.standings, title, self.notes(), **conditions)

    def to_dict(self) -> dict[str, Any]:
        return {
            "standings": self.standings.to_dict("records"),
            "reference": self.reference,
            "scoring": self.scoring,
            "gauntlet": self.gauntlet,
            "stopped": self.stopped,
            "cycles": self.cycles,
            "matches": [match.to_dict() for match in self.matches.values()],
        }

    def notes(self) -> list[str]:
        first = next(iter(self.matches.values()))
        sizes = [match.games for match in self.matches.values()]
        games = f"{min(sizes):,} to {max(sizes):,}" if len(set(sizes)) > 1 else f"{sizes[0]:,}"
        zero = "the mean of " * (len(self.reference) > 1) + ", ".join(self.reference)
        if len(self.reference) == len(self.standings):
            zero = "the mean of the players"
        notes = [
            f"{games} games in each pairing, {self.scoring} scoring. Elo is a Bradley-Terry fit "
            f"with {zero} at zero.",
            *first.opening_notes(),
        ]
        if self.cut_off:
            names = ", ".join(self.cut_off)
            notes.append(
                f"These games can show no larger gap, so intervals are cut off for {names}."
            )
        for cycle in self.cycles:
            links = zip(cycle, [*cycle[1:], cycle[0]], strict=True)
            sure = all(self._clearly_beats(*link) for link in links)
            doubt = "" if sure else " (not every step is significant)"
            notes.append(f"Cycle: {' beats '.join([*cycle, cycle[0]])}{doubt}.")
        engines: dict[str, str] = {}
        for match in self.matches.values():
            engines |= match.engines
            notes += match.fallback_notes()
        notes += [f"{name} is {description}" for name, description in engines.items()]
        return notes + forfeit_notes(self.matches.values())

    def __str__(self) -> str:
        table = self.table().drop(columns="elo_error")  # the interval says more
        table.insert(0, "rank", range(1, len(table) + 1))
        for rank, shares in enumerate(self.cross_table.to_numpy().T, start=1):
            table[f"% vs {rank}"] = 100 * shares
        return format_table(table)

    def _repr_html_(self) -> str:
        return as_html(self.table())

    def _clearly_beats(self, a: str, b: str) -> bool:
        if (a, b) in self.matches:
            return self.matches[a, b].estimate.low > 0
        return self.matches[b, a].estimate.high < 0


def play_tournament(
    players: Sequence[PlayerLike] | Mapping[str, PlayerLike],
    game: Game | str | None = None,
    *,
    pairs: int = 100,
    scoring: str = "chess",
    gauntlet: bool = False,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    openings: int | str | Path | None = None,
    opening_set: str | None = None,
    input_format: str | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Tournament:
    """Every two players play the same `pairs` openings from both sides. A mapping gives names.

    In a `gauntlet` the first player meets each of the others. The rest is as in `play_match`.

    >>> len(play_tournament({"deep": "winpaths@depth=3", "shallow": "winpaths@depth=1"}).standings)
    2
    """
    entrants = list(players.values() if isinstance(players, Mapping) else players)
    if not 2 <= len(entrants) <= MAX_PLAYERS:
        raise InputError(f"a tournament has 2 to {MAX_PLAYERS} players, not {len(entrants)}")
    pairings = list(itertools.combinations(range(len(entrants)), 2))
    if gauntlet:
        pairings = [pairing for pairing in pairings if pairing[0] == 0]
    if 2 * len(pairings) * pairs > MAX_GAMES:
        raise InputError(f"a tournament has at most {MAX_GAMES:,} games; ask for fewer pairs")
    if scoring not in SCORINGS:
        raise unknown("scoring", scoring, SCORINGS)
    game = game_for(game, *entrants)
    limit = one_limit(game, depth, nodes, time, *entrants)
    made = [make_player(entrant, game, limit) for entrant in entrants]
    note_ignored_limit(made, depth, nodes)
    names = told_apart(
        list(players if isinstance(players, Mapping) else map(_label, entrants, made))
    )
    choice, seated = (
        OpeningChoice.of(openings, opening_set, input_format),
        list(map(renamed, made, names)),
    )

    def rank(matches: dict[Pairing, Match]) -> Tournament:
        stopped = len(matches) < len(pairings) or any(one.stopped for one in matches.values())
        named = {(names[a], names[b]): match for (a, b), match in matches.items()}
        return _rank(named, scoring, gauntlet, stopped)

    with Arena(workers, scheduler, progress) as arena:
        return play_pairings(arena, game, seated, pairings, choice, pairs, seed, None, out, rank)


def _label(entrant: PlayerLike, player: Player) -> str:
    """A player string keeps its options, but a command is too long for a table."""
    if isinstance(entrant, str) and not player.is_program:
        return entrant
    return player.name


def _rank(
    matches: dict[tuple[str, str], Match], scoring: str, gauntlet: bool, stopped: bool
) -> Tournament:
    names = list(dict.fromkeys(itertools.chain(*matches)))
    openings = max(match.played.places.max() for match in matches.values()) + 1
    scores = np.full((len(names), len(names), openings), np.nan)
    shares = np.full((len(names), len(names)), np.nan)
    tally = np.zeros((len(names), 3), int)
    for key, match in matches.items():
        (i, j), played, places = map(names.index, key), match.played, match.played.places
        taken = played.points.reshape(-1, 2).sum(axis=1) / 4
        scores[i, j, places], scores[j, i, places] = taken, 1 - taken
        shares[i, j], shares[j, i] = taken.mean(), 1 - taken.mean()
        tally[i] += np.bincount(played.points, minlength=3)
        tally[j] += np.bincount(2 - played.points, minlength=3)
    ratings = fit_ratings(scores, gauntlet)
    rows = [
        {"player": name, "points": games @ SCORINGS[scoring], **elo.row()}
        | {"wins": games[2], "draws": games[1], "losses": games[0]}
        for name, games, elo in zip(names, tally, ratings.elos, strict=True)
    ]
    # Points compare only among players who had the same opponents equally often.
    keys = ["elo"] if gauntlet or stopped else ["points", "elo"]
    standings = pd.DataFrame(rows).sort_values(keys, ascending=False, ignore_index=True)
    order = list(standings.player)
    cross_table = pd.DataFrame(shares, names, names).loc[order, order]
    cycles = [[names[i] for i in cycle] for cycle in find_cycles(shares > 0.5)]
    reference, cut_off = [names[i] for i in ratings.reference], [names[i] for i in ratings.cut_off]
    return Tournament(
        standings, cross_table, cycles, matches, scoring, reference, cut_off, gauntlet, stopped
    )
