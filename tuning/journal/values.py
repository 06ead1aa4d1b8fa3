"""The two kinds of values that a run may hold, weights and parameters, as it stores them."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ck_engine import Game, InputError, Weights
from ck_engine.errors import unknown
from ck_engine.evaluation import (
    FILE_NAME,
    Floats,
    base_names,
    base_of,
    from_document,
    to_document,
    tuples_of,
)
from ck_engine.players import weights_identity
from ck_engine.text import read_text, write_text
from tuning.journal.events import Step
from tuning.journal.log import DAMAGE
from tuning.journal.moving import moved, noted

WEIGHTS_NAME, PARAMETERS_NAME = FILE_NAME, "parameters.json"

Numbers = dict[str, Any]  # an engine's parameters, which may also be choices
Values = Weights | Numbers

_SETTING = "@"  # among exact weights, this begins the name of a search setting


class Storage:
    """How an engine's parameters are written in the journal, and in the result's file."""

    noun, file_name = "values", PARAMETERS_NAME

    def document(self, values: Any) -> dict[str, Any]:
        """The values with all that is needed to make them again."""
        return values

    def from_document(self, document: dict[str, Any]) -> Any:
        return document

    def numbers(self, values: Any) -> Numbers:
        """The values that a step stores, by name."""
        return values

    def exact(self, values: Any) -> Numbers:
        return values

    def from_exact(self, numbers: Numbers, earlier: Any, tuples: Floats | None) -> Any:
        """Whatever the journal does not hold is as in the `earlier` values."""
        return numbers

    def save(self, path: Path, values: Any, source: dict[str, Any], study: dict[str, Any]) -> None:
        document = {"format": 1, "game": study["game"][0], "engine": study.get("engine")}
        document |= {"dir": study.get("engine_dir"), "time": study.get("time")}
        if heuristic := study.get("heuristic"):
            document["heuristic"] = heuristic
        document |= {"parameters": values, "source": source}
        write_text(path, json.dumps(noted(document, path.parent), indent=1) + "\n")

    def load(self, path: Path) -> tuple[Any, dict[str, Any]]:
        document = read_parameters(path)
        return document["parameters"], document.get("source") or {}

    def put(self, values: Any, names: list[str], step: Step) -> None:
        step.weights = [values[name] for name in names]

    def take(self, numbers: Numbers, step: Step, earlier: Any, tuples: Floats | None) -> Any:
        return numbers

    def are_close(self, one: Any, other: Any) -> bool:
        """Whether they agree to the digits that a step stores."""
        return one == other

    def play_alike(self, one: Any, other: Any, game: Game | str) -> bool:
        return one == other


class WeightStorage(Storage):
    """The same for weights. The tuples' weights are not in the journal, but in a snapshot."""

    noun, file_name = "weights", WEIGHTS_NAME

    def document(self, values: Weights) -> dict[str, Any]:
        return to_document(values)

    def from_document(self, document: dict[str, Any]) -> Weights:
        return from_document(document)

    def numbers(self, values: Weights) -> Numbers:
        return dict(zip(base_names(values), base_of(values).tolist(), strict=True))

    def exact(self, values: Weights) -> Numbers:
        settings = {_SETTING + name: value for name, value in values.searcher.items()}
        return values.with_tuples(()).nonzero() | settings

    def from_exact(self, numbers: Numbers, earlier: Weights, tuples: Floats | None) -> Weights:
        names = earlier.with_tuples(()).names
        settings = {name[1:]: numbers[name] for name in numbers if name.startswith(_SETTING)}
        for name in numbers.keys() - {*names, *(_SETTING + name for name in settings)}:
            raise unknown(f"{earlier.game} feature", name, names)
        written = [numbers.get(name, 0.0) for name in names]
        array = np.append(written, tuples_of(earlier) if tuples is None else tuples)
        return earlier.with_array(array).with_searcher(settings)

    def save(
        self, path: Path, values: Weights, source: dict[str, Any], study: dict[str, Any]
    ) -> None:
        values.with_source(source).save(path)

    def load(self, path: Path) -> tuple[Weights, dict[str, Any]]:
        weights = Weights.load(path)
        return weights, weights.source

    def put(self, values: Weights, names: list[str], step: Step) -> None:
        base = self.numbers(values)
        step.weights = [float(f"{base[name]:.7g}") for name in names]
        step.defense, step.searcher = values.defense, dict(values.searcher)

    def take(
        self, numbers: Numbers, step: Step, earlier: Weights, tuples: Floats | None
    ) -> Weights:
        weights = self.from_exact(numbers, earlier, tuples).with_defense(*step.defense)
        return weights.with_searcher(step.searcher)  # type: ignore[arg-type]

    def are_close(self, one: Weights, other: Weights) -> bool:
        if one.array.shape != other.array.shape or one.searcher != other.searcher:
            return False
        return bool(np.abs(one.array - other.array).max() <= 1e-6 * np.abs(one.array).max())

    def play_alike(self, one: Weights, other: Weights, game: Game | str) -> bool:
        ours, theirs = (weights_identity(weights.for_game(game)) for weights in (one, other))
        return ours == theirs and one.searcher == other.searcher


def storage_for(study: dict[str, Any]) -> Storage:
    return Storage() if "parameters" in study else WeightStorage()


def read_parameters(path: Path) -> dict[str, Any]:
    """The file that holds an engine's tuned values, and how to run the engine."""
    kinds = {"game": str, "dir": str | None, "time": int | float | None}
    kinds |= {"parameters": dict, "source": dict | None}
    text = read_text(path, megabytes=1)
    try:
        stored = json.loads(text)
        if stored["format"] == 1 and all(isinstance(stored.get(key), kinds[key]) for key in kinds):
            return moved(stored, path.parent)
    except DAMAGE:
        pass
    raise InputError(f"{path}: damaged, or not in format 1")
