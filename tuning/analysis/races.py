"""Optimizers side by side: one start, equal games, several seeds and one opponent."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ck_engine import Game, InputError
from ck_engine.players import Player
from tuning.analysis.retuning import MAX_REPEATS, ONE_SEED, digest_of, over_seeds
from tuning.arena.match import Match
from tuning.arena.openings import Book, match_book
from tuning.arena.workers import Workers
from tuning.optimizers import OPTIMIZERS
from tuning.players.parsing import PlayerLike, fingerprint, make_player
from tuning.progress import Progress
from tuning.study.config import Study, keys_of
from tuning.study.loop import run_study
from tuning.study.measure import measure, measurement
from tuning.study.plan import make_plan
from tuning.study.record import writing
from tuning.study.run import Run
from tuning.study.verdict import BASELINE
from tuning.table import Table, format_table

RACE = "race"


@dataclass(frozen=True)
class Race:
    """`table` has a row for each optimizer, and `runs` its runs, for `plots.learning_curve`.

    >>> result = race(Study(games=100, depth=1), ["spsa", "cma"], seeds=2, pairs=20)
    >>> result.table.optimizer.tolist(), len(result.runs["cma"])
    (['spsa', 'cma'], 2)
    """

    table: Table
    runs: dict[str, list[Run]]

    def __str__(self) -> str:
        return format_table(self.table).rstrip()


def race(
    study: Study | str | Path | None = None,
    optimizers: Iterable[str] | None = None,
    *,
    seeds: int = 5,
    opponent: PlayerLike | None = None,
    pairs: int = 500,
    openings: int | str | Path | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Race:
    """Run a study with each optimizer and seed, and match every result against one opponent.

    That is `winpaths`, or an engine's starting values, unless given. `pairs` and `openings` are
    those of these matches. An optimizer's setting goes to all that have it. The same call resumes.

    >>> len(race(Study(games=100, depth=1), ["spsa"], seeds=2, pairs=20).table.seeds[0])
    2
    """
    study = Study.load(study) if isinstance(study, str | Path) else study or Study()
    if not 1 <= seeds <= MAX_REPEATS:
        raise InputError(f"seeds must be from 1 to {MAX_REPEATS}, not {seeds}")
    entrants = _entrants(study, optimizers)
    game, numbers = Game.parse(study.game[0]), [(study.seed + it) % 2**31 for it in range(seeds)]
    book = match_book(game, pairs, study.seed, openings, progress)
    if opponent is None and study.engine:
        tunable = make_plan(study).tunable()
        rival = replace(tunable.player(tunable.origin), name="the starting values")
    else:
        rival = make_player(BASELINE if opponent is None else opponent, game, study.limit)

    runs: dict[str, list[Run]] = {name: [] for name in entrants}
    matches: dict[str, list[Match]] = {name: [] for name in entrants}
    for seed in numbers:
        for name, entrant in entrants.items():
            folder = None if out is None else Path(out, f"{name}-{seed}")
            seeded = entrant.replace(seed=seed)
            run = run_study(seeded, folder, workers, scheduler, progress, confirm=False)
            runs[name].append(run)
            matches[name].append(_meet(run, rival, book, pairs, workers, scheduler, progress))

    rows = [{"optimizer": name, **over_seeds([it.elo for it in matches[name]])} for name in runs]
    notes = ["Intervals (95%) are Student's, across seeds." if seeds > 1 else ONE_SEED]
    if forfeits := sum(len(it.forfeit_reasons) for row in matches.values() for it in row):
        notes.append(f"{forfeits:,} of the matches' games were forfeited.")
    table = Table.of(
        rows,
        f"Elo against {rival.name}, after {study.games:,} tuning games",
        notes,
        game=game,
        limit=rival.limit,
        openings=book.description,
        games=2 * len(book),
        seeds=numbers,
    )
    return Race(table, runs)


def _entrants(study: Study, optimizers: Iterable[str] | None) -> dict[str, Study]:
    if study.data:
        raise InputError("data: a race compares optimizers at equal games, and a fit plays none")
    names = [optimizers] if isinstance(optimizers, str) else list(optimizers or ())
    entrants: dict[str, Study] = {}
    refusals: list[InputError] = []
    for name in names or OPTIMIZERS:
        try:
            entrant = _entrant(study, name)
            entrants[entrant.optimizer] = entrant
        except InputError as error:
            refusals.append(error)
    if refusals and (names or not entrants):  # by default, all that can run the study race
        raise refusals[0]
    for key in study.settings:
        if not any(key in entrant.settings for entrant in entrants.values()):
            raise InputError(f"{key}: no optimizer in the race has this setting")
    return entrants


def _entrant(study: Study, optimizer: str) -> Study:
    """The study with that optimizer and its settings, checked before any game is played."""
    bare = study.replace(**dict.fromkeys(study.settings), optimizer=optimizer)
    own = {key: it for key, it in study.settings.items() if key in keys_of(bare.optimizer)}
    entrant = bare.replace(**own)
    make_plan(entrant)
    return entrant


def _meet(
    run: Run,
    rival: Player,
    book: Book,
    pairs: int,
    workers: int | None,
    scheduler: str | None,
    progress: bool,
) -> Match:
    """The match is kept in the run's record, so that it is played once."""
    label, player = digest_of(fingerprint(rival), book.moves.tobytes()), run.player()
    item = measurement(RACE, label, run.game, player, rival, book, pairs, 0)
    with (
        writing(run.path) as record,
        Workers(workers, scheduler, [player, rival]) as pool,
        Progress(f"Measuring {run.name}", len(item.duel), show=progress) as bar,
    ):
        return measure(item, record, run.games, pool, bar)
