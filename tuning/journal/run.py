"""A run's journal, folded into the run's state.

A run has three sets of values. The *start* is the player that the study named. The *result* is
the latest values that passed a check, or else the start. The *candidate* is what an optimizer has
made since, which is unchecked or has failed.
"""

import copy
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, InputError, Weights
from ck_engine.errors import located
from ck_engine.evaluation import tuples_of
from ck_engine.text import replacing
from tuning.journal import events
from tuning.journal.events import FORMAT, Event, Measured, Stage, Step, entry_of, event_of
from tuning.journal.log import Entry, Journal, UnknownFormatError
from tuning.journal.migrate import RunUpgrade, dated, without_doubt
from tuning.journal.moving import moved
from tuning.journal.values import WeightStorage, storage_for

RECORD_NAME = "record.jsonl"
_TUPLES = "tuple_weights"

Snapshot = Mapping[str, NDArray[Any]]


@dataclass(eq=False)
class StageState:
    """What has become of one stage."""

    stage: Stage
    steps: list[Step] = field(default_factory=list)
    restarted_at: int = 0  # the steps before this place belong to an earlier optimizer
    checkpoints: list[Measured] = field(default_factory=list)
    tuned: events.Tuned | None = None
    check: events.Checked | None = None
    # These two are of the run's result when this was its last stage.
    matches: list[Measured] = field(default_factory=list)
    confirmation_games: int | None = None

    @property
    def is_kept(self) -> bool:
        return bool(self.check and self.check.kept)


class RunJournal(Journal):
    holds = "study"
    header: events.Begun

    def __init__(self, folder: Path) -> None:
        self.is_empty = True
        self.plans = [events.Planned([], 0)]
        self.trial: events.Trial | None = None
        self.played: dict[str, Measured] = {}  # by the identity of the batch
        self.subsets: dict[str, list[list[int]]] = {}
        self._ablations: list[events.Ablation] = []
        # Stages beyond the plan are those of a stopped extension, which may be taken up again.
        self._stages: list[StageState] = []
        self._upgrade = RunUpgrade()
        super().__init__(folder.expanduser() / RECORD_NAME)

    @property
    def plan(self) -> events.Planned:
        return self.plans[-1]

    @property
    def stages(self) -> list[StageState]:
        return self._stages[: len(self.plan.stages)]

    @property
    def current(self) -> StageState | None:
        """The first stage that has not been checked."""
        return next((state for state in self.stages if not state.check), None)

    @property
    def steps(self) -> list[Step]:
        return [step for state in self.stages for step in state.steps]

    @property
    def checkpoints(self) -> list[Measured]:
        return [match for state in self.stages for match in state.checkpoints]

    @property
    def games(self) -> int:
        """The tuning games played."""
        return next((state.steps[-1].games for state in self.stages[::-1] if state.steps), 0)

    @property
    def is_finished(self) -> bool:
        confirmed = self.stages[-1].confirmation_games if self.stages else None
        return confirmed == self.plan.confirmation_games

    @property
    def confirmation(self) -> list[Measured] | None:
        """The result's matches, which an unfinished run has too if its result has not changed."""
        for state in reversed(self.stages):
            if state.confirmation_games is not None:
                return state.matches
            if state.is_kept:
                break
        return None

    @property
    def is_unchanged(self) -> bool:
        """Whether the result is the start."""
        games, alike = self.header.study["game"], self.storage.play_alike
        return all(alike(self.result(game), self.start(game), game) for game in games)

    @property
    def has_weights(self) -> bool:
        return isinstance(self.storage, WeightStorage)

    @property
    def result_path(self) -> Path:
        return self.folder / self.storage.file_name

    @property
    def ablations(self) -> dict[str, events.Ablation]:
        """The latest of each table that was made of the current result, by title."""
        return {table.title: table for table in self._ablations if table.games == self.games}

    def start(self, game: Game | str | None = None) -> Any:
        """Any game that is not among the study's gets the start of the first."""
        games = self.header.study["game"]
        place = games.index(str(game)) if str(game) in games else 0
        return self._read(self._starts[place % len(self._starts)])

    @property
    def origin(self) -> Any:
        """Where tuning began: the start, as far as it fits the study's settings."""
        return self._read(self.header.origin or self.header.starts[0])

    def result(self, game: Game | str | None = None) -> Any:
        """Until the first check there is no result, and the candidate stands in for one."""
        if not any(state.check for state in self.stages) and self.candidate is not None:
            return self.candidate
        return self.incumbent(game)

    def incumbent(self, game: Game | str | None = None) -> Any:
        """The values that a candidate has to beat."""
        if kept := [state for state in self.stages if state.is_kept]:
            return self.values_of(kept[-1])
        return self.origin if self.may_have_changed_start else self.start(game)

    @property
    def candidate(self) -> Any:
        """The values of the stage under way, or else the best that failed since the result."""
        if (current := self.current) and (current.steps or current.tuned):
            return self.values_of(current)
        failed: list[tuple[float, StageState]] = []
        for state in self.stages:
            if state.is_kept:
                failed.clear()
            elif state.check and state.check.score is not None:
                failed.append((state.check.score, state))
        return self.values_of(max(failed, key=lambda pair: pair[0])[1]) if failed else None

    @property
    def tuned(self) -> Any:
        """A lone optimizer's own result, even if the start did better. Stages have their checks."""
        if any(state.is_kept for state in self.stages):
            return self.result()
        return self.origin if self.stages[1:] else self.values_of(self.stages[0])

    def record_of(self, player: str) -> dict[str, Any]:
        """What "engine", or the opponent in that place, did in the trial."""
        record = self.trial.players.get(player, {}) if self.trial else {}
        if "files" in record or self.header.format == FORMAT:
            return record
        return {"games": record.get("games", [])} | dated(self.path)

    def end_of(self, state: StageState) -> int:
        """The run's games when a stage ends. A stage gets those that earlier ones did not play."""
        return sum(other.stage.games for other in self.stages[: self.stages.index(state) + 1])

    def values_of(self, state: StageState, steps: int | None = None) -> Any:
        """A stage's latest values, or those after its first few `steps`.

        A stage begins at the result so far, or else at the origin.
        """
        kept = [other for other in self.stages[: self.stages.index(state)] if other.is_kept]
        earlier, stored = self.values_of(kept[-1]) if kept else self.origin, state.steps[:steps]
        exact = state.tuned.weights if state.tuned and steps is None else None
        if exact is None:  # a snapshot is deleted once there is a later one
            stored = [step for step in stored if not step.snapshot or self.has_snapshot(step)]
        saved = next((step for step in stored[::-1] if step.snapshot), None)
        tuples = self.read_snapshot(saved.games)[_TUPLES] if saved else None
        if exact is not None:
            return self.storage.from_exact(exact, earlier, tuples)
        for step in (step for step in stored[::-1] if step.weights is not None):
            numbers = dict(zip(self.header.names, step.weights or (), strict=True))
            return self.storage.take(numbers, step, earlier, tuples)
        return earlier

    def check_result_file(self) -> None:
        """Refuse a result's file that was edited. After a kill the file may lag behind."""
        if not self.result_path.exists():
            return
        saved, source = self.storage.load(self.result_path)
        is_of_another_time = source.get("games") != self.games
        if is_of_another_time and (source.get("unconfirmed") or not self.is_finished):
            return
        known = [self.result()]
        if is_of_another_time or source.get("unconfirmed"):
            known += [self.start(), self.origin, *map(self.values_of, self.stages)]
        if not any(self.storage.are_close(saved, values) for values in known):
            raise InputError(
                f"{self.result_path} was edited, so it is no longer the run's result; move it out "
                "of the run's folder, and name it as a file to play it"
            )

    def weights(self, source: dict[str, Any], game: Game | None = None) -> Weights:
        """The result, as weights that say where they came from."""
        if not self.has_weights:
            raise InputError(f"{self.folder}: holds an engine's parameters, not weights")
        self.check_result_file()
        return self.result(game).with_source(source)

    def append(self, event: Event) -> None:
        # Small steps can come by the thousand.
        sync = not isinstance(event, Step) or event.weights is not None
        self._take(self.write(entry_of(event), sync))

    def frozen(self) -> "RunJournal":
        """The journal as it is now, only for reading."""
        frozen = copy.copy(self)
        frozen._stages = [
            replace(state, steps=[*state.steps], checkpoints=[*state.checkpoints])
            for state in self._stages
        ]
        return frozen

    def rewound(self) -> "RunJournal":
        """A copy in which the first stage has its steps, but has not ended."""
        rewound = self.frozen()
        rewound._stages = [replace(rewound._stages[0], tuned=None, check=None)]
        return rewound

    def snapshot_path(self, games: int) -> Path:
        """Each has a name of its own, so that a kill never leaves the journal without one."""
        return self.folder / f"snapshot-{games:d}.npz"

    def write_snapshot(self, games: int, snapshot: Snapshot, weights: Weights) -> str:
        arrays: dict[str, Any] = {**snapshot, _TUPLES: tuples_of(weights)}
        with replacing(self.snapshot_path(games)) as file:
            np.savez(file, **arrays)
        return self.snapshot_path(games).name

    def read_snapshot(self, games: int) -> Snapshot:
        path = self.snapshot_path(games)
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return dict(arrays)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            raise InputError(f"{path}: missing or damaged, and the run needs it") from None

    def has_snapshot(self, step: Step) -> bool:
        return self.snapshot_path(step.games).exists()

    def _read(self, document: dict[str, Any]) -> Any:
        if id(document) not in self._documents:
            with located(self.path):
                self._documents[id(document)] = document, self.storage.from_document(document)
        return self._documents[id(document)][1]

    def _take(self, entry: Entry) -> None:
        if entry.get("format", 0) > FORMAT:
            raise UnknownFormatError(
                f"{self.path}: format {entry['format']} is not known to this release, which reads "
                f"up to format {FORMAT}"
            )
        is_current = entry.get("format") == FORMAT
        for event in [event_of(entry)] if is_current else self._upgrade.events_of(entry):
            if isinstance(event, events.Begun) != self.is_empty:  # it comes first, and only there
                raise ValueError
            self._fold(event)

    def _fold(self, event: Event) -> None:
        match event:
            case events.Begun():
                self.is_empty, self.header, self._starts = False, event, event.starts
                event.study = moved(event.study, self.folder)
                self.storage = storage_for(event.study)
                self.may_have_changed_start = event.format < FORMAT
                self._documents: dict[int, tuple[object, Any]] = {}
            case events.StartRestored():
                self._starts, self.may_have_changed_start = event.starts, False
                self.header = replace(self.header, notes=without_doubt(self.header.notes))
                self._stages = [
                    replace(state, matches=[], confirmation_games=None) for state in self._stages
                ]
            case events.Trial():
                self.trial = event
            case events.Planned():
                self._follow(event)
            case events.Confirmed():
                self.stages[-1].confirmation_games = event.confirmation_games
            case events.Ablation():
                self._ablations = [*self._ablations, event]
            case events.SubsetsPlayed():
                self.subsets[event.label] = event.pentanomials
            case Measured():
                self._add_match(event)
            case _:
                self._advance(self.current or self.stages[-1], event)

    def _follow(self, plan: events.Planned) -> None:
        for place, stage in enumerate(plan.stages):
            if place < len(self.stages):
                self._stages[place].stage = stage
            elif place >= len(self._stages) or self._stages[place].stage != stage:
                self._stages[place:] = [StageState(stage)]
        self.plans = [*self.plans, plan]

    def _add_match(self, match: Measured) -> None:
        if match.batch:
            self.played[match.batch] = match
        if match.purpose == events.CHECKPOINT:
            (self.current or self.stages[-1]).checkpoints.append(match)
        elif match.purpose == events.CONFIRMATION:
            self.stages[-1].matches = [*self.stages[-1].matches, match]

    def _advance(self, state: StageState, event: Event) -> None:
        match event:
            case Step():
                if event.weights is not None and len(event.weights) != len(self.header.names):
                    raise ValueError
                # An optimizer that has lost its snapshot plays its games again.
                while event.snapshot and state.steps and state.steps[-1].games >= event.games:
                    state.steps.pop()
                state.steps.append(event)
            case events.Restarted():
                state.restarted_at = len(state.steps)
            case events.Tuned():
                state.tuned = event
            case events.Checked():
                state.check = event
