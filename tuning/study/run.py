"""A run as its record tells it. Reading one plays no games and runs none of its user's code."""

import html
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ck_engine import InputError, Weights
from ck_engine.errors import located
from ck_engine.evaluation import family_of, from_document
from tuning.arena.match import Match, stored_match
from tuning.study.config import Study
from tuning.study.record import FILE_NAME, Event, Record

CONFIRMATION, CHECKPOINT = "confirmation", "checkpoint"
BASELINE, FROM_START = "winpaths", "start"


class Run:
    """A run folder, finished or not.

    >>> from tuning import Study, tune
    >>> run = tune(Study(games=1000, confirmation_games=200), "runs/example")
    >>> Run("runs/example").games, run.confirmation.games
    (1000, 200)
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._record = Record(self.path)
        if not self._record.events:
            raise InputError(f"{self.path}: not a run folder, since it has no {FILE_NAME}")
        self._header = self._record.events[0]

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def study(self) -> Study:
        """The settings, with the starting weights and any custom families as data."""
        settings = {**self._header["study"], "start": self.start, "feature_files": ()}
        if families := earlier_families(self._header, self.start):
            settings["families"] = families
        return Study(**settings | {"games": max(self.budgets, default=settings["games"])})

    @property
    def budgets(self) -> list[int]:
        """The budget that the run began with, and each larger one that it was given later."""
        return sorted({leg["budget"] for leg in self._record.of_kind("leg")})

    @property
    def sampler(self) -> str | None:
        """The class of the Optuna sampler that was passed from Python, if any."""
        return self._header["identity"].get("sampler")

    @cached_property
    def start(self) -> Weights:
        with located(self._record.path):
            return from_document(self._header["start"])

    @cached_property
    def weights(self) -> Weights:
        """The tuned weights; for an unfinished run, the latest ones."""
        source = {
            "optimizer": self._header["study"]["optimizer"],
            "games": self.games,
            "seed": self._header["study"]["seed"],
            "limit": str(self.study.limit),
            "start": Path(self._header["study"].get("start", "weights given from Python")).name,
            "version": self._header.get("version"),
        }
        if self.confirmations:
            source |= {"verdict": self.verdict, "gain_confirmed": self.gain_confirmed}
        weights = latest_weights(self._record, self.start)
        return Weights(weights.games, weights.nonzero(), weights.custom, source)

    @property
    def games(self) -> int:
        """The tuning games played. Games that only measure are not counted."""
        return games_played(self._record)

    @property
    def is_finished(self) -> bool:
        return any(event["games"] == self.games for event in self._record.of_kind("done"))

    @property
    def confirmations(self) -> dict[str, Match]:
        """The final weights' matches on held-out openings, by label."""
        return {
            event["label"]: stored_match(event["match"])
            for event in self._matches(CONFIRMATION)
            if event["games"] == self.games
        }

    @property
    def confirmation(self) -> Match:
        """The match against `winpaths`."""
        if BASELINE not in self.confirmations:
            raise InputError(f"{self.path}: the run has no confirmation match")
        return self.confirmations[BASELINE]

    @property
    def gain_confirmed(self) -> bool:
        """Whether the weights beat the starting ones significantly, in every game of the study."""
        matches = [
            match for label, match in self.confirmations.items() if label.startswith(FROM_START)
        ]
        return bool(matches) and all(match.stats.interval[0] > 0 for match in matches)

    @property
    def verdict(self) -> str:
        matches = [
            match for label, match in self.confirmations.items() if label.startswith(FROM_START)
        ]
        if not matches:
            return "The weights were not confirmed, so nothing is known about their strength."
        weakest = min(matches, key=lambda match: match.stats.interval[0])
        where = f", in the weakest game ({weakest.game})" * (len(matches) > 1)
        figure = f"{weakest.stats} against the starting weights{where}."
        if self.gain_confirmed:
            return f"The tuned weights are stronger: {figure}"
        if weakest.stats.interval[1] < 0:
            return f"No significant gain; the tuned weights are weaker: {figure}"
        return f"No significant gain: {figure}"

    def results(self) -> pd.DataFrame:
        """A row for each confirmation match, from the tuned weights' side."""
        rows = [
            {"match": label, "opponent": it.b, **match_row(it), "openings": it.openings}
            for label, it in self.confirmations.items()
        ]
        return pd.DataFrame(rows, columns=["match", "opponent", *MATCH_COLUMNS, "openings"])

    def learning_curve(self) -> pd.DataFrame:
        """Elo over `winpaths` on selection openings, by the tuning games played."""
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
        """The base weights at the start and after each step, indexed by the games played."""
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

    def ablations(self) -> dict[str, pd.DataFrame]:
        """The ablation tables made of the current weights, by title."""
        return {
            it["title"]: pd.DataFrame(it["rows"])
            for it in self._record.of_kind("ablation")
            if it["games"] == self.games
        }

    def notes(self) -> list[str]:
        """What a reader must know before quoting the run."""
        checks = [step["check"] for step in self._record.of_kind("step") if "check" in step]
        notes = [
            f"The {it['stage']} stage measured worse, and was dropped."
            for it in checks
            if not it["kept"]
        ]
        forfeits = sum(step.get("forfeits", 0) for step in self._record.of_kind("step"))
        notes += [f"{forfeits:,} tuning games were forfeited by an outside engine."] * bool(
            forfeits
        )
        return notes + list(
            dict.fromkeys(note for match in self.confirmations.values() for note in match.notes())
        )

    def __str__(self) -> str:
        study = self.study
        state = "" if self.is_finished else f" of {study.games:,} (unfinished)"
        lines = [
            f"{' and '.join(study.game)}: {study.optimizer}, {self.games:,} games{state}, "
            f"{study.limit}, seed {study.seed}",
            self.verdict,
        ]
        for match in self.confirmations.values():
            lines.append(
                f"  {f'{match.game}, ' * (len(study.game) > 1)}against {match.b}: {match.stats}, "
                f"{match.games:,} games"
            )
        if self.confirmations:
            openings = "; ".join(
                dict.fromkeys(match.openings for match in self.confirmations.values())
            )
            lines.append(
                f"Logistic Elo of the tuned weights, pentanomial model. Openings: {openings}."
            )
        return "\n".join(lines + self.notes())

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def _repr_html_(self) -> str:
        title, verdict = map(html.escape, str(self).split("\n")[:2])
        table = self.results().drop(columns=["match", "elo_error"]).round(1).to_html(index=False)
        notes = html.escape(" ".join(self.notes()))
        return f"<div>{title}<br><b>{verdict}</b>{table}<small>{notes}</small></div>"

    def _matches(self, purpose: str) -> list[Event]:
        return [event for event in self._record.of_kind("match") if event["purpose"] == purpose]


MATCH_COLUMNS = ("elo", "elo_error", "elo_low", "elo_high", "games")


def match_row(match: Match) -> dict[str, Any]:
    figures = match.stats.to_dict()
    return {column: figures[column] for column in MATCH_COLUMNS}


def games_played(record: Record) -> int:
    return max((step["games"] for step in record.of_kind("step")), default=0)


def earlier_families(header: Event, start: Weights) -> list[str]:
    """If a run of every family began before some built-in one existed: those that it had."""
    recorded = header["identity"].get("families", [])
    added = set(map(family_of, start.names)) - {*recorded, *(it.name for it in start.custom)}
    return recorded if added and "families" not in header["study"] else []


def latest_weights(record: Record, start: Weights) -> Weights:
    """The weights after the last step: exact at the end of a leg, and otherwise rounded."""
    last = next(
        (event for event in reversed(record.events) if event["event"] in ("step", "tuned")), None
    )
    if last is None:
        return start
    if last["event"] == "tuned":
        return Weights(start.games, last["weights"], start.custom)
    base = dict(zip(record.events[0]["names"], last["weights"], strict=True))
    return Weights(start.games, base, start.custom).with_defense(*last["defense"])
