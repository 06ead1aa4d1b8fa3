"""Tuning afresh, several times over, so that an interval can include the luck of the tuning."""

import hashlib
import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ck_engine import InputError, Weights
from ck_engine.evaluation import Floats
from tuning.analysis.comparisons import Conditions
from tuning.analysis.subject import Subject
from tuning.run_journal import RunJournal
from tuning.study.loop import run_plan
from tuning.study.prepare import prepare
from tuning.study.settings import Study

RETUNE_GAMES = 10_000
REPEATS, MAX_REPEATS = 5, 100
EVERY_NOISE = "Intervals (95%) cover the matches and the luck of the tuning."
ONE_SEED = "One seed cannot show the luck of the tuning, so there is no interval; use more repeats."


def seeds_of(subject: Subject, conditions: Conditions, repeats: int | None) -> list[int]:
    repeats = REPEATS if repeats is None else repeats
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"repeats must be from 1 to {MAX_REPEATS}, not {repeats}")
    first = conditions.seed + (subject.run.study.seed if subject.run else 0)
    return [(first + repeat) % 2**31 for repeat in range(repeats)]


def budget_of(subject: Subject, games: int | None) -> int:
    if games is not None:
        return games
    return min(subject.run.study.games, RETUNE_GAMES) if subject.run else RETUNE_GAMES


@contextmanager
def home_of(subject: Subject) -> Iterator[Path]:
    """Where retunings are kept: inside the subject's run if it has one, so that they resume."""
    if subject.run:
        yield subject.run.path / "retuned"
    else:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)


def retuned(study: Study, home: Path, conditions: Conditions) -> Weights:
    """The optimizer's own result. The folder is only a cache, so a damaged one is made again."""
    plan = prepare(study)
    folder = home / digest_of(plan.identity, plan.budget)
    try:
        is_sound = bool(RunJournal(folder).entries and RunJournal(folder).result())
    except InputError:
        is_sound = False
    if not is_sound:
        shutil.rmtree(folder, ignore_errors=True)
    with conditions.arena() as arena:
        return run_plan(plan, folder, arena, confirm=False).tuned


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def seed_error(values: ArrayLike) -> Floats:
    """Half of Student's 95% interval for the mean over the first axis. NaN for one seed."""
    values = np.asarray(values, float)
    if len(values) < 2:
        return np.full(values.shape[1:], np.nan)
    return stdtrit(len(values) - 1, 0.975) * values.std(axis=0, ddof=1) / math.sqrt(len(values))


def over_seeds(elos: Sequence[float], shared_error: float = 0.0) -> dict[str, object]:
    """The mean, with its error across seeds and any error that they have in common."""
    elo, error = float(np.mean(elos)), math.hypot(seed_error(elos), shared_error)
    bounds = {"elo_error": error, "elo_low": elo - error, "elo_high": elo + error}
    return {"elo": elo, **bounds, "seeds": [float(it) for it in elos]}
