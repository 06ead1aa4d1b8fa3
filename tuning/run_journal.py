"""A run's journal, and the values that it stands for: weights, or an engine's parameters.

The journal holds only hand-written weights. The tuple weights that follow them in `Weights.array`
are the start's, unless the optimizer moves them: then they are in its snapshot.
"""

import copy
import json
import math
import zipfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ck_engine import InputError, Weights
from ck_engine.errors import located, unknown
from ck_engine.evaluation import FILE_NAME, base_names, base_of, from_document, tuples_of
from ck_engine.text import read_text, replacing
from tuning import migrate
from tuning.journal import DAMAGE, Entry, Journal, UnknownFormatError

RECORD_NAME, WEIGHTS_NAME, PARAMETERS_NAME = "record.jsonl", FILE_NAME, "parameters.json"

Numbers = dict[str, Any]  # an engine's parameters, which may also be choices
Values = Weights | Numbers
Snapshot = Mapping[str, NDArray[Any]]

_TUPLES = "tuple_weights"
_SETTING = "@"  # among exact weights, this begins the name of a search setting
# The kinds of entry, and the keys that each must have. docs/formats.md explains them.
_KEYS: dict[str, dict[str, Any]] = {
    "study": {"format": int, "study": dict, "identity": dict, "start": dict, "names": list},
    "trial": {"players": dict},
    "plan": {"stages": list, "minutes": int | float, "confirmation_games": int},
    "budget": {"budget": int},
    "step": {"stage": str, "games": int, "seconds": int | float, "outcomes": list},
    "tuned": {"games": int, "weights": dict},
    "check": {"games": int, "kept": bool, "score": int | float, "check_games": int},
    "match": {"purpose": str, "label": str, "games": int, "match": dict},
    "done": {"games": int},
    "ablation": {"title": str, "games": int, "rows": list, "attrs": dict},
    "shares": {"label": str, "pentanomials": list},
}


class RunJournal(Journal):
    holds = "study"

    def __init__(self, folder: Path) -> None:
        self.entries: list[Entry] = []
        super().__init__(folder.expanduser() / RECORD_NAME)

    @property
    def header(self) -> Entry:
        return self.entries[0]

    @property
    def has_weights(self) -> bool:
        return "parameters" not in self.header["study"]

    @property
    def result_path(self) -> Path:
        return self.folder / (WEIGHTS_NAME if self.has_weights else PARAMETERS_NAME)

    @property
    def games(self) -> int:
        """The tuning games played."""
        return self.last("step").get("games", 0)

    @property
    def is_finished(self) -> bool:
        return self.last("done").get("games") == self.games

    def of_kind(self, kind: str) -> list[Entry]:
        return [entry for entry in self.entries if entry["event"] == kind]

    def last(self, *kinds: str) -> Entry:
        """The latest entry of these kinds; empty if there is none."""
        return next((entry for entry in reversed(self.entries) if entry["event"] in kinds), {})

    def ablations(self) -> dict[str, Entry]:
        """The latest entry of each table that was made of the current weights, by title."""
        entries = self.of_kind("ablation")
        return {entry["title"]: entry for entry in entries if entry["games"] == self.games}

    def before(self, entry: Entry | None = None) -> "RunJournal":
        """The journal as it was before that entry, or as it is now. It is only for reading."""
        places = (place for place, other in enumerate(self.entries) if other is entry)
        earlier = copy.copy(self)
        earlier.entries = self.entries[: next(places, None)]
        return earlier

    def append(self, kind: str, **fields: Any) -> Entry:
        sync = kind != "step" or "weights" in fields  # small steps can come by the thousand
        self.entries.append(self.write({"event": kind, **fields}, sync))
        return self.entries[-1]

    @cached_property
    def start(self) -> Any:
        """The values as the study gave them. The verdict is against these."""
        with located(self.path):
            return from_document(self.header["start"]) if self.has_weights else self.header["start"]

    @property
    def origin(self) -> Any:
        """Where tuning began: the start, within the study's families and bounds."""
        return self._restored(self.header["origin"]) if "origin" in self.header else self.start

    @property
    def latest(self) -> Any:
        """The run's result so far: exact once an optimizer has ended, and rounded before."""
        return self._values(*self._trace()[0])

    @property
    def checked(self) -> Any:
        """The latest values that passed a check, or else the origin."""
        return self._values(*self._trace()[1])

    @property
    def tuned(self) -> Any:
        """The optimizer's own result, whatever the check made of it."""
        last = self.last("step", "tuned", "check")
        return (self.before(last) if last.get("event") == "check" else self).latest

    @property
    def failed_check(self) -> Entry:
        """The entry of the check that left the run without new values; empty if none did."""
        last = self.last("step", "tuned", "check")
        if last.get("kept") is False:
            return last
        steps = reversed(self.of_kind("step"))
        failed = next((step for step in steps if step.get("check", {}).get("kept") is False), {})
        return failed if failed and are_equal(self.latest, self.origin) else {}

    def result(self) -> Any:
        """`latest`, unless the result's file was edited to say something else."""
        values, last = self.latest, self.last("step", "tuned", "check")
        if not self.result_path.exists():
            return values
        if self.has_weights:
            saved: Any = Weights.load(self.result_path)
            source = saved.source
        else:
            document = read_parameters(self.result_path)
            saved, source = document["parameters"], document.get("source") or {}
        # A kill can leave the file behind the journal, and then it says so.
        is_current = self.is_finished
        if source.get("unconfirmed"):
            is_current = last.get("event") == "step" and source.get("games") == self.games
        if is_current and not are_equal(saved, values):
            raise InputError(
                f"{self.result_path} was edited, so it is no longer the run's result; move it out "
                "of the run's folder, and name it as a file to play it"
            )
        return values

    def weights(self, source: dict[str, Any]) -> Weights:
        """The result, as weights that say where they came from."""
        if not self.has_weights:
            raise InputError(f"{self.folder}: holds an engine's parameters, not weights")
        return self.result().with_source(source)

    def snapshot_path(self, games: int) -> Path:
        """Each has a name of its own, so that a kill never leaves the journal without one."""
        return self.folder / f"snapshot-{games:d}.npz"

    def write_snapshot(self, games: int, snapshot: Snapshot, weights: Weights) -> Path:
        arrays: dict[str, Any] = {**snapshot, _TUPLES: tuples_of(weights)}
        with replacing(self.snapshot_path(games)) as file:
            np.savez(file, **arrays)
        return self.snapshot_path(games)

    def read_snapshot(self, games: int) -> Snapshot:
        path = self.snapshot_path(games)
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return dict(arrays)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            raise InputError(f"{path}: missing or damaged, and the run needs it") from None

    def _trace(self) -> tuple[tuple[Entry, int | None], tuple[Entry, int | None]]:
        """For the latest values and the checked ones: their entry, and their snapshot's games."""
        latest: tuple[Entry, int | None] = ({}, None)
        checked, snapshot = latest, None
        for entry in self.entries:
            if "snapshot" in entry:
                snapshot = entry["games"]
                if not self.snapshot_path(snapshot).exists():  # a later one replaced it
                    continue
            if "weights" in entry:
                latest = entry, snapshot
            elif entry.get("kept") is False:
                latest, snapshot = checked, checked[1]
            elif entry["event"] in ("check", "done"):
                checked = latest
        return latest, checked

    def _values(self, entry: Entry, snapshot: int | None) -> Any:
        if not entry:
            return self.origin
        if entry["event"] == "tuned":
            return self._restored(entry["weights"], snapshot)
        numbers = dict(zip(self.header["names"], entry["weights"], strict=True))
        values = self._restored(numbers, snapshot)
        if not self.has_weights:
            return values
        return values.with_defense(*entry["defense"]).with_searcher(entry.get("searcher", {}))

    def _restored(self, numbers: Numbers, snapshot: int | None = None) -> Any:
        if not self.has_weights:
            return numbers
        names = self.start.with_tuples(()).names
        settings = {name[1:]: numbers[name] for name in numbers if name.startswith(_SETTING)}
        for name in numbers.keys() - {*names, *(_SETTING + name for name in settings)}:
            raise unknown(f"{self.start.game} feature", str(name), names)
        tuples = self.read_snapshot(snapshot)[_TUPLES] if snapshot else tuples_of(self.start)
        array = np.append([numbers.get(name, 0.0) for name in names], tuples)
        return self.start.with_array(array).with_searcher(settings)

    def _take(self, entry: Entry) -> None:
        if not self.entries and entry["format"] > migrate.RUN_FORMAT:
            raise UnknownFormatError(
                f"{self.path}: format {entry['format']} is not known to this release, which reads "
                f"up to format {migrate.RUN_FORMAT}"
            )
        if (upgraded := migrate.run_entry(entry, self.entries)) is None:
            return
        entry, kind = upgraded, upgraded["event"]
        is_whole = all(isinstance(entry[key], wanted) for key, wanted in _KEYS[kind].items())
        if kind == "step" and "weights" in entry:
            numbers = [*entry["weights"], *(entry["defense"] if self.has_weights else (1, 1))]
            is_whole &= len(numbers) == len(self.header["names"]) + 2
            words = () if self.has_weights else (str,)
            is_whole &= all(isinstance(value, words) or math.isfinite(value) for value in numbers)
        if not is_whole or (kind == "study") == bool(
            self.entries
        ):  # it comes first, and only there
            raise ValueError
        self.entries.append(entry)


def rounded(values: Values, names: list[str]) -> Entry:
    """The values as a step stores them, which is short."""
    if not isinstance(values, Weights):
        return {"weights": [values[name] for name in names]}
    base = dict(zip(base_names(values), base_of(values).tolist(), strict=True))
    entry = {"weights": [float(f"{base[name]:.7g}") for name in names], "defense": values.defense}
    return entry | {"searcher": values.searcher} if values.searcher else entry


def exact(values: Values) -> Numbers:
    if not isinstance(values, Weights):
        return values
    settings = {_SETTING + name: value for name, value in values.searcher.items()}
    return values.with_tuples(()).nonzero() | settings


def are_equal(one: Values, other: Values) -> bool:
    """Weights need only agree to the digits that a step stores."""
    if isinstance(one, Weights) and isinstance(other, Weights):
        if one.array.shape != other.array.shape or one.searcher != other.searcher:
            return False
        return bool(np.abs(one.array - other.array).max() <= 1e-6 * np.abs(one.array).max())
    return one == other


def read_parameters(path: Path) -> dict[str, Any]:
    """The file that holds an engine's tuned values, and how to run the engine."""
    kinds = {"game": str, "dir": str | None, "time": int | float | None}
    kinds |= {"parameters": dict, "source": dict | None}
    text = read_text(path, megabytes=1)
    try:
        stored = json.loads(text)
        if stored["format"] == 1 and all(isinstance(stored.get(key), kinds[key]) for key in kinds):
            return stored
    except DAMAGE:
        pass
    raise InputError(f"{path}: damaged, or not in format 1")
