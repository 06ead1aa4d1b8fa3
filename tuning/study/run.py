"""A run as its journal tells it. Reading one plays no games and runs none of its user's code."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.errors import located
from ck_engine.players import Player, SearchPlayer, carried_over, marked
from tuning.arena.match import Match
from tuning.journal.events import Planned
from tuning.journal.run import RECORD_NAME, RunJournal
from tuning.journal.values import Numbers
from tuning.optimizers.tunable import Choice, Parameter, declared
from tuning.players import HeuristicPlayer, OutsidePlayer, make_player
from tuning.players.heuristic import heuristic_player
from tuning.study.importance import importances
from tuning.study.own_engine import describe
from tuning.study.settings import Study
from tuning.study.verdict import BASELINE, FROM_START, Verdict
from tuning.table import Table
from tuning.table.formats import as_html

MATCH_COLUMNS = ("elo", "elo_error", "elo_low", "elo_high", "games")
_FAILURES_SHOWN = 3


class Run:
    """A run folder, finished or not. It holds either `weights` or an engine's `parameters`.

    An engine or heuristic given as a Python function is not stored: to play, pass it as `engine`.

    >>> from tuning import Study, tune
    >>> run = tune(Study(games=1000, confirmation_games=200), "runs/example")
    >>> Run("runs/example").games, run.confirmation.games
    (1000, 200)
    """

    def __init__(self, path: str | Path, engine: Callable[..., Any] | None = None) -> None:
        self._open(RunJournal(Path(path)), engine)

    @classmethod
    def of(cls, journal: RunJournal, engine: Any = None) -> "Run":
        """The run of a journal that has already been read."""
        run = cls.__new__(cls)
        run._open(journal.frozen(), engine)
        return run

    def _open(self, journal: RunJournal, engine: Any) -> None:
        if journal.is_empty:
            raise InputError(f"{journal.folder}: not a run folder, since it has no {RECORD_NAME}")
        self.path, self.journal, self._engine = journal.folder, journal, engine

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @cached_property
    def study(self) -> Study:
        """The settings, with the starting weights and any custom families as data."""
        journal = self.journal
        settings = as_planned(journal.header.study, journal.plan)
        if "heuristic" in settings:
            settings["heuristic"] = settings["heuristic"] or self._engine or _lost_function
        elif not journal.has_weights:
            settings["engine"] = self._engine or settings.get("engine", _lost_function)
        else:
            settings |= {"custom": tuple(journal.origin.custom), "feature_files": ()}
            if "start" in settings:
                starts = list(map(journal.start, settings["game"]))
                is_one = all(start is starts[0] for start in starts)
                settings["start"] = starts[0] if is_one else starts
        with located(self.journal.path):
            return Study(**settings)

    @property
    def game(self) -> Game:
        """The study's first game."""
        return Game.parse(self.study.game[0])

    @property
    def budgets(self) -> list[int]:
        """The budget that the run began with, and each larger one that it was given later."""
        return self.journal.plan.budgets

    @property
    def sampler(self) -> str | None:
        """The Optuna sampler that the study chose, if any."""
        return self.journal.header.identity.get("sampler")

    @property
    def start(self) -> Any:
        """The starting `Weights`, or the starting values by name."""
        return self.journal.start()

    @cached_property
    def weights(self) -> Weights:
        """The last weights that passed a check, or else the start. Before any check, the latest."""
        return self.journal.weights(self.source)

    @cached_property
    def parameters(self) -> Numbers | None:
        """An engine's values by name, chosen as `weights` are. None in a run of weights."""
        if self.journal.has_weights:
            return None
        self.journal.check_result_file()
        return dict(self.journal.result())

    @property
    def declared(self) -> list[Parameter | Choice]:
        """An engine's parameters as the study declared them. Empty in a run of weights."""
        return declared(self.journal.header.study.get("parameters", {}))

    @property
    def candidate(self) -> Any:
        """Tuned values that have failed their check, or have not had it yet; or else None."""
        return self.journal.candidate

    @property
    def source(self) -> dict[str, Any]:
        """Where the result came from, as its file says."""
        study, header = self.study, self.journal.header
        source = {"optimizer": study.method, "games": self.games, "seed": study.seed}
        if self.journal.has_weights:
            start = header.study.get("start", BASELINE)
            start = Path(start if isinstance(start, str) else start[0]).name
            source |= {"limit": str(study.limit), "start": start}
        source["version"] = header.version
        if self.journal.confirmation is None:
            source["unconfirmed"] = True
        elif study.confirmation_games:
            source |= {"verdict": self.verdict, "gain_confirmed": self.gain_confirmed}
        return source

    def player(
        self, game: Game | None = None, limit: Limit | None = None, changed: Numbers | None = None
    ) -> Player:
        """The result as a player, perhaps with some of its values changed."""
        game, limit = game or self.game, limit or self.study.limit
        name = marked(self.name, self.source)
        if self.parameters is None:
            weights = self.journal.weights(self.source, game)
            weights = weights.replace(changed) if changed else weights
            return SearchPlayer(name, limit, carried_over(self.name, weights, game))
        values = self.parameters | (changed or {})
        if self.study.heuristic is _lost_function:
            return _lost_function(values)
        if callable(self.study.heuristic):
            heuristic = heuristic_player(self.study.heuristic, limit)
            return replace(heuristic.with_values(values), name=name)
        if callable(self.study.engine):
            limit = self.study.limit if self.study.time and not limit.time else limit
            return replace(make_player(self.study.engine(values), game, limit), name=name)
        player = make_player(self.path.absolute(), game, limit)
        assert isinstance(player, OutsidePlayer | HeuristicPlayer)
        return player.with_values(values)

    @property
    def games(self) -> int:
        """The tuning games played. Games that only check or measure are not counted."""
        return self.journal.games

    @property
    def is_finished(self) -> bool:
        return self.journal.is_finished

    @property
    def baseline(self) -> str:
        """The opponent of the learning curve and of `confirmation`."""
        return BASELINE if self.journal.has_weights else "the starting values"

    @property
    def confirmations(self) -> dict[str, Match]:
        """The result's matches on held-out openings, by label."""
        return self._verdict.matches

    @property
    def confirmation(self) -> Match:
        """The match against `winpaths`; for parameters, against the starting values."""
        if match := self.confirmations.get(BASELINE, self.confirmations.get(FROM_START)):
            return match
        raise InputError(f"{self.path}: the run has no confirmation match. {self.verdict}")

    @property
    def gain_confirmed(self) -> bool:
        """Whether the result beats the start significantly, in every game of the study."""
        return self._verdict.is_gain

    @cached_property
    def verdict(self) -> str:
        """What the run has shown, in words."""
        return str(self._verdict)

    @property
    def fit(self) -> dict[str, Any] | None:
        """For a study with `data`: the positions and the log loss, fitted and held out."""
        return next((step.fit for step in self.journal.steps[::-1] if step.fit), None)

    def results(self) -> Table:
        """A row for each confirmation match, from the tuned side."""
        rows = [
            {"match": label, "opponent": match.b, **match.row(), "openings": match.openings}
            for label, match in self.confirmations.items()
        ]
        frame = pd.DataFrame(rows, columns=["match", "opponent", *MATCH_COLUMNS, "openings"])
        which = "Starting" if self.journal.is_unchanged else "Tuned"
        values = [f"{which} values: {describe(self.parameters)}"] if self.parameters else []
        return Table.of(frame, f"{self.title}. {self.verdict}", [*values, *self.notes()])

    def described_matches(self) -> list[tuple[str, Match]]:
        """Each confirmation match, with words for who played and how deep."""
        events = self._verdict.events
        return [(events[label].text, match) for label, match in self.confirmations.items()]

    def learning_curve(self) -> pd.DataFrame:
        """Elo over the `baseline` as the tuning games add up, measured on selection openings."""
        rows = [
            {"tuning_games": event.games, **Match.from_dict(event.match).row()}
            for event in self.journal.checkpoints
        ]
        return pd.DataFrame(rows, columns=["tuning_games", *MATCH_COLUMNS])

    def history(self) -> pd.DataFrame:
        """A row for each step: its stage, the games so far, and the seconds that it took."""
        columns = ["stage", "games", "seconds", "playing_seconds"]
        return pd.DataFrame(map(vars, self.journal.steps), columns=columns)

    def weight_history(self) -> pd.DataFrame:
        """The base weights or parameters at the start and along the way, by the games played.

        A parameter with `choices` is given as the index of its value among them.
        """
        names, origin = self.journal.header.names, self.journal.origin
        rows = {0: [origin.get(name, 0.0) for name in names]}
        rows |= {step.games: step.weights for step in self.journal.steps if step.weights}
        history = pd.DataFrame(rows.values(), pd.Index(rows, name="games"), names)
        for parameter in self.declared:
            history[parameter.name] = history[parameter.name].map(parameter.number)
        return history

    def trials(self) -> pd.DataFrame:
        """A row for each Optuna trial; empty for other optimizers."""
        return pd.DataFrame(
            {key: trial[key] for key in ("score", "games", "state")} | trial["params"]
            for step in self.journal.steps
            for trial in step.trials
        )

    def importances(self) -> pd.Series:
        """Each parameter's share in deciding the tuning games. The shares add up to 1.

        For weights they are Optuna's importances, so the optimizer must have been `optuna`.
        """
        with located(self.path):
            shares = importances(self.declared, self.journal.steps)
        return pd.Series(shares, name="importance").sort_values(ascending=False)

    def ablations(self) -> dict[str, Table]:
        """The tables of ablations and fair shares made of the current weights, by title."""
        tables = {}
        for title, stored in self.journal.ablations.items():
            rows = pd.DataFrame(stored.rows).astype(dict.fromkeys(MATCH_COLUMNS[:4], float))
            tables[title] = Table.restored(rows, stored.attrs)
        return tables

    def notes(self) -> list[str]:
        """What a reader must know before quoting the run."""
        journal, steps = self.journal, self.journal.steps
        notes = list(journal.header.notes)
        if self.study.stages:
            start, stages = (
                self.source["start"].removesuffix(".json"),
                map(str, journal.plan.stages),
            )
            notes.append(f"Starting from {start}, the run's stages are {', then '.join(stages)}.")
            if shapes := journal.origin.tuples:
                notes.append(f"Its tuples have these shapes: {', '.join(shapes)}.")
        for number, state in enumerate(journal.stages, start=1):
            if (check := state.check) and check.games and not check.kept:
                notes.append(
                    f"Stage {number} ({state.stage.optimizer}) scored {check.score:.1%} in the "
                    f"{check.games:,} games of its check, and was dropped."
                )
        if fit := self.fit:
            notes.append(_describe_fit(fit))
        if forfeits := sum(step.forfeits for step in steps):
            notes.append(f"{forfeits:,} tuning games were forfeited by an outside engine.")
            failures = [failure for step in steps for failure in step.failures]
            notes += [f"  {player}: {reason}" for player, reason in failures[:_FAILURES_SHOWN]]
        matches = self.confirmations.values()
        return notes + list(dict.fromkeys(note for match in matches for note in match.notes()))

    @property
    def title(self) -> str:
        study = self.study
        state = "" if self.is_finished else f" of {study.games:,} (unfinished)"
        limit = f"{study.limit}, " if study.time or not study.engine else ""
        games = f"{self.games:,} games{state}" if self.games or not self.fit else "a fit to data"
        return f"{' and '.join(study.game)}: {study.method}, {games}, {limit}seed {study.seed}"

    def __str__(self) -> str:
        lines = [self.title, f"{self.verdict} {self._verdict.advice}".rstrip()]
        for text, match in self.described_matches():
            where = f"{match.game}, " if len(self.study.game) > 1 else ""
            is_quoted = match is self._verdict.quoted and str(match.estimate) in self.verdict
            figure = "as above" if is_quoted else match.estimate
            lines.append(f"  {where}{text}: {figure}, {match.games:,} games")
        if matches := self.confirmations.values():
            openings = "; ".join(dict.fromkeys(match.openings for match in matches))
            lines.append(
                f"Logistic Elo of the tuned {self._verdict.noun}, pentanomial model. "
                f"Openings: {openings}."
            )
        return "\n".join([*lines, *self.results().notes])

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def _repr_html_(self) -> str:
        return as_html(self.results())

    @cached_property
    def _verdict(self) -> Verdict:
        return Verdict(self.journal)


def as_planned(settings: dict[str, Any], planned: Planned) -> dict[str, Any]:
    """A copy of a study's settings with its run's budget, or else with its run's stages."""
    if not planned.stages:
        return dict(settings)
    kept = {key: settings[key] for key in settings if key not in ("games", "minutes", "stages")}
    kept["confirmation_games"] = planned.confirmation_games
    if planned.budgets:
        return {"games": planned.games} | kept
    return kept | {"stages": [stage.table() for stage in planned.stages]}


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
