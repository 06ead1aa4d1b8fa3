"""A run as its record tells it. Reading one plays no games and runs none of its user's code."""

import html
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.errors import located
from ck_engine.evaluation import FILE_NAME as WEIGHTS_NAME, family_of
from ck_engine.players import Player, SearchPlayer, carried_over, marked
from tuning.arena.match import Match, stored_match
from tuning.optimizers.tunable import Numbers, Parameter
from tuning.players.parsing import PARAMETERS_NAME
from tuning.study import values
from tuning.study.config import Study, ignored_keys
from tuning.study.engine import describe, engine_of
from tuning.study.importance import importances
from tuning.study.record import FILE_NAME, Event, RunRecord
from tuning.study.values import Tuned
from tuning.study.verdict import (
    AT_START,
    BASELINE,
    CHECKPOINT,
    CONFIRMATION,
    FROM_START,
    Verdict,
    against,
    distinct,
)

JOURNAL_NAME = "optuna.log"
MATCH_COLUMNS = ("elo", "elo_error", "elo_low", "elo_high", "games")
_FAILURES_SHOWN = 3


class Run:
    """A run folder, finished or not. It holds either `weights` or an engine's `parameters`.

    An engine that was a Python function is not stored: to play with it, pass it as `engine`.

    >>> from tuning import Study, tune
    >>> run = tune(Study(games=1000, confirmation_games=200), "runs/example")
    >>> Run("runs/example").games, run.confirmation.games
    (1000, 200)
    """

    def __init__(self, path: str | Path, engine: Callable[[Numbers], Any] | None = None) -> None:
        self._open(RunRecord(Path(path)), engine)

    @classmethod
    def of(cls, record: RunRecord, engine: Any = None) -> "Run":
        """From a record that is already read."""
        run = cls.__new__(cls)
        run._open(record.until(len(record.events)), engine)
        return run

    def _open(self, record: RunRecord, engine: Any) -> None:
        if not record.events:
            raise InputError(f"{record.folder}: not a run folder, since it has no {FILE_NAME}")
        self.path, self._record, self._header = record.folder, record, record.events[0]
        self._engine = engine

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @cached_property
    def study(self) -> Study:
        """The settings, with the starting weights and any custom families as data."""
        settings = dict(self._header["study"])
        for key in ignored_keys(settings):
            del settings[key]
        if isinstance(self.start, Weights):
            settings |= {"start": self.start, "feature_files": ()}
        else:
            settings["engine"] = self._engine or settings.get("engine", _lost_function)
        if families := earlier_families(self._header, self.start):
            settings["families"] = families
        if self.budgets:
            settings["games"] = self.budgets[-1]
        with located(self._record.path):
            return Study(**settings)

    @property
    def game(self) -> Game:
        """The study's first game."""
        return Game.parse(self.study.game[0])

    @property
    def budgets(self) -> list[int]:
        """The budget that the run began with, and each larger one that it was given later."""
        return sorted({leg["budget"] for leg in self._record.of_kind("leg")})

    @property
    def sampler(self) -> str | None:
        """The Optuna sampler that the study chose, if any."""
        return self._header["identity"].get("sampler")

    @cached_property
    def start(self) -> Any:
        """The starting `Weights`, or the starting values by name."""
        return values.start_of(self._record)

    @cached_property
    def weights(self) -> Weights:
        """The tuned weights; for an unfinished run, the latest ones."""
        if not isinstance(self._latest, Weights):
            raise InputError(f"{self.path}: holds an engine's parameters, not weights")
        weights = self._latest.with_array(self._latest.array)
        weights.source = self.source
        return weights

    @property
    def parameters(self) -> Numbers | None:
        """An engine's tuned values, or its latest ones, by name. None in a run of weights."""
        return None if isinstance(self.start, Weights) else dict(self._latest)

    @property
    def result_path(self) -> Path:
        """The file of the weights or parameters."""
        return self.path / (WEIGHTS_NAME if self.parameters is None else PARAMETERS_NAME)

    @property
    def source(self) -> dict[str, Any]:
        """Where the result came from, as its file says."""
        study = self.study
        source = {"optimizer": study.optimizer, "games": self.games, "seed": study.seed}
        if self.parameters is None:
            start = self._header["study"].get("start", "weights given from Python")
            source |= {"limit": str(study.limit), "start": Path(start).name}
        source["version"] = self._header.get("version")
        if not self.is_finished:
            source["unconfirmed"] = True
        elif self.confirmations:
            source |= {"verdict": self.verdict, "gain_confirmed": self.gain_confirmed}
        return source

    def player(
        self, game: Game | None = None, limit: Limit | None = None, changed: Numbers | None = None
    ) -> Player:
        """The result as a player, perhaps with some of its values changed."""
        game, limit = game or self.game, limit or self.study.limit
        name = marked(self.name, self.source)
        if self.parameters is None:
            weights = self.weights.replace(changed) if changed else self.weights
            return SearchPlayer(name, limit, carried_over(self.name, weights, game))
        if self.study.time and not limit.time:
            limit = self.study.limit
        player = engine_of(self.study, game, limit)(self.parameters | (changed or {}))
        return replace(player, name=name)

    @property
    def games(self) -> int:
        """The tuning games played. Games that only measure are not counted."""
        return self._record.games

    @property
    def is_finished(self) -> bool:
        return any(event["games"] == self.games for event in self._record.of_kind("done"))

    @property
    def baseline(self) -> str:
        """The opponent of the learning curve and of `confirmation`."""
        return BASELINE if self.parameters is None else "the starting values"

    @cached_property
    def confirmations(self) -> dict[str, Match]:
        """The result's matches on held-out openings, by label."""
        return {
            event["label"]: stored_match(event["match"])
            for event in self._matches(CONFIRMATION)
            if event["games"] == self.games
        }

    @property
    def distinct_confirmations(self) -> dict[str, Match]:
        """Each match once. If the start is `winpaths`, one match has both labels."""
        return distinct(self.confirmations)

    @property
    def confirmation(self) -> Match:
        """The match against `winpaths`; for parameters, against the starting values."""
        label = BASELINE if self.parameters is None else FROM_START
        if label not in self.confirmations:
            raise InputError(f"{self.path}: the run has no confirmation match")
        return self.confirmations[label]

    @property
    def gain_confirmed(self) -> bool:
        """Whether the result beats the start significantly, in every game of the study."""
        return self._verdict.is_gain

    @property
    def verdict(self) -> str:
        if not self.is_finished:
            return f"The run is unfinished, so its {self._verdict.noun} so far are unconfirmed."
        return str(self._verdict)

    @property
    def fit(self) -> dict[str, Any] | None:
        """For a study with `data`: the positions and the log loss, fitted and held out."""
        return next((it["fit"] for it in reversed(self._record.events) if "fit" in it), None)

    def results(self) -> pd.DataFrame:
        """A row for each confirmation match, from the tuned side."""
        rows = [
            {"match": label, "opponent": it.b, **match_row(it), "openings": it.openings}
            for label, it in self.confirmations.items()
        ]
        return pd.DataFrame(rows, columns=["match", "opponent", *MATCH_COLUMNS, "openings"])

    def learning_curve(self) -> pd.DataFrame:
        """Elo over the `baseline` on selection openings, by the tuning games played."""
        rows = [
            {"tuning_games": it["games"], **match_row(stored_match(it["match"]))}
            for it in self._matches(CHECKPOINT)
        ]
        return pd.DataFrame(rows, columns=["tuning_games", *MATCH_COLUMNS])

    def history(self) -> pd.DataFrame:
        """A row for each step: its stage, the games so far, and the seconds that it took."""
        columns = ["stage", "games", "seconds", "playing_seconds"]
        return pd.DataFrame(self._record.of_kind("step"), columns=columns)

    def weight_history(self) -> pd.DataFrame:
        """The base weights or parameters at the start and after each step, by the games played."""
        names, steps = self._header["names"], self._record.of_kind("step")
        rows = [[self.start.get(name, 0.0) for name in names], *(step["weights"] for step in steps)]
        index = pd.Index([0, *(step["games"] for step in steps)], name="games")
        return pd.DataFrame(rows, index, names)

    def trials(self) -> pd.DataFrame:
        """A row for each Optuna trial; empty for other optimizers."""
        trials = [
            trial for step in self._record.of_kind("step") for trial in step.get("trials", ())
        ]
        return pd.DataFrame(
            [{key: it[key] for key in ("score", "games", "state")} | it["params"] for it in trials]
        )

    def importances(self) -> pd.Series:
        """For an engine: each parameter's share in deciding the tuning games. They add up to 1."""
        if not isinstance(tables := self.study.parameters, dict):
            raise InputError(f"{self.path}: holds weights, not an engine's parameters")
        parameters = [Parameter(name, **table) for name, table in tables.items()]
        shares = importances(parameters, self._record.of_kind("step"))
        return pd.Series(shares, list(tables), name="importance").sort_values(ascending=False)

    def ablations(self) -> dict[str, pd.DataFrame]:
        """The ablation tables made of the current weights, by title."""
        return {
            it["title"]: pd.DataFrame(it["rows"])
            for it in self._record.of_kind("ablation")
            if it["games"] == self.games
        }

    def notes(self) -> list[str]:
        """What a reader must know before quoting the run."""
        steps = self._record.of_kind("step")
        checks = [step["check"] for step in steps if "check" in step]
        notes = [
            f"The {it['stage']} stage scored {it['score']:.1%} in its check, and was dropped."
            for it in checks
            if not it["kept"]
        ]
        if self._began_from_guesses:
            notes.append(
                "This run's optuna searched around the `untuned` guesses, not around its start. "
                "To see what it gained itself, match it against untuned."
            )
        if fit := self.fit:
            notes.append(_describe_fit(fit))
        if forfeits := sum(step.get("forfeits", 0) for step in steps):
            notes.append(f"{forfeits:,} tuning games were forfeited by an outside engine.")
            failures = [it for step in steps for it in step.get("failures", ())]
            notes += [f"  {player}: {reason}" for player, reason in failures[:_FAILURES_SHOWN]]
        matches = self.confirmations.values()
        return notes + list(dict.fromkeys(note for match in matches for note in match.notes()))

    def __str__(self) -> str:
        lines = [self._title, self.verdict]
        quoted = self._verdict.quoted
        for label, match in self.distinct_confirmations.items():
            where = f"{match.game}, " if len(self.study.game) > 1 else ""
            who = AT_START if label.startswith(AT_START) else ""
            is_quoted = quoted and len(distinct({"": quoted, label: match})) == 1
            figure = "as above" if is_quoted else match.stats
            lines.append(f"  {where}{who}{against(match)}: {figure}, {match.games:,} games")
        if self.confirmations:
            openings = "; ".join(dict.fromkeys(it.openings for it in self.confirmations.values()))
            lines.append(
                f"Logistic Elo of the tuned {self._verdict.noun}, pentanomial model. "
                f"Openings: {openings}."
            )
        if self.parameters:
            lines.append(f"Tuned values: {describe(self.parameters)}")
        return "\n".join(lines + self.notes())

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def _repr_html_(self) -> str:
        results = self.results()
        results = results[results.match.isin(list(self.distinct_confirmations))]
        table = results.drop(columns=["elo_error"]).round(1).to_html(index=False)
        title, verdict = html.escape(self._title), html.escape(self.verdict)
        notes = html.escape(" ".join([describe(self.parameters or {}), *self.notes()]))
        return f"<div>{title}<br><b>{verdict}</b>{table}<small>{notes}</small></div>"

    @property
    def _title(self) -> str:
        study = self.study
        state = "" if self.is_finished else f" of {study.games:,} (unfinished)"
        limit = f"{study.limit}, " if self.parameters is None or study.time else ""
        games = f"{self.games:,} games{state}" if self.games or not self.fit else "a fit to data"
        return f"{' and '.join(study.game)}: {study.optimizer}, {games}, {limit}seed {study.seed}"

    @cached_property
    def _latest(self) -> Tuned:
        return values.latest(self._record, self.start)

    @property
    def _verdict(self) -> Verdict:
        matches = self.confirmations if self.is_finished else {}
        if self.parameters is None:
            return Verdict(matches, "weights", self._start_is_empty)
        return Verdict(matches, "values")

    @property
    def _began_from_guesses(self) -> bool:
        """As the first release's family search did, whose ranges have two entries."""
        found = (it["ranges"] for it in self._record.events if "ranges" in it)
        ranges: dict[str, Any] = next(found, {})
        return self.study.search == "families" and any(len(it) == 2 for it in ranges.values())

    @property
    def _start_is_empty(self) -> bool:
        moved_by_bounds = any(low > 0 or high < 0 for low, high in self.study.bounds.values())
        return not (self.start.array.any() or moved_by_bounds)

    def _matches(self, purpose: str) -> list[Event]:
        return [event for event in self._record.of_kind("match") if event["purpose"] == purpose]


def match_row(match: Match) -> dict[str, Any]:
    figures = match.stats.to_dict()
    return {column: figures[column] for column in MATCH_COLUMNS}


def earlier_families(header: Event, start: Tuned) -> list[str]:
    """If a run of every family began before some built-in one existed: those that it had."""
    if not isinstance(start, Weights) or "families" in header["study"]:
        return []
    recorded = header["identity"].get("families", [])
    added = set(map(family_of, start.names)) - {*recorded, *(it.name for it in start.custom)}
    return recorded if added else []


def _describe_fit(fit: dict[str, Any]) -> str:
    fitted = f"Fitted to {fit['positions']:,} positions, with a log loss of {fit['loss']:.4f}."
    if not fit["held_out_positions"]:
        return f"{fitted} They are too few to hold any out."
    return (
        f"{fitted} On {fit['held_out_positions']:,} held out it is {fit['held_out_loss']:.4f}, "
        f"where always guessing the mean result gives {fit['guessing_loss']:.4f}."
    )


def _lost_function(values: Numbers) -> Player:
    raise InputError(
        "the engine was a Python function, which a run cannot store; use Run(path, engine)"
    )
