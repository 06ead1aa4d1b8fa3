"""The values being tuned, weights or an engine's parameters, as a run stores them.

The record holds only hand-written weights. The tuple weights that follow them in `Weights.array`
are the start's, unless the optimizer moves them: then they are in its snapshot.
"""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ck_engine import InputError, Weights
from ck_engine.errors import located, unknown
from ck_engine.evaluation import base_names, base_of, from_document, to_document, tuples_of
from ck_engine.text import replacing
from tuning.optimizers.base import Snapshot
from tuning.optimizers.tunable import Numbers
from tuning.study.record import Event, RunRecord

Tuned = Weights | Numbers

_TUPLES = "tuple_weights"


def header_fields(start: Tuned) -> dict[str, Any]:
    if isinstance(start, Weights):
        return {"start": to_document(start), "names": base_names(start)}
    return {"start": start, "names": list(start)}


def start_of(record: RunRecord) -> Tuned:
    header = record.events[0]
    if "parameters" in header["study"]:
        return header["start"]
    with located(record.path):
        return from_document(header["start"])


def step_fields(values: Tuned, names: list[str]) -> dict[str, Any]:
    """Short, since there is one in every step."""
    if not isinstance(values, Weights):
        return {"weights": [values[name] for name in names]}
    base = dict(zip(base_names(values), base_of(values).tolist(), strict=True))
    return {"weights": [float(f"{base[name]:.7g}") for name in names], "defense": values.defense}


def exact(values: Tuned) -> Numbers:
    """For the end of a leg."""
    return values.with_tuples(()).nonzero() if isinstance(values, Weights) else values


def latest(record: RunRecord, start: Tuned) -> Tuned:
    """The values after the last step: exact at the end of a leg, and otherwise rounded."""
    events = [event for event in record.events if event["event"] in ("step", "tuned")]
    if not events:
        return start
    last = events[-1]
    numbers = last["weights"]
    if last["event"] == "step":
        numbers = dict(zip(record.events[0]["names"], numbers, strict=True))
    if not isinstance(start, Weights):
        return numbers
    names = start.with_tuples(()).names
    for name in numbers.keys() - set(names):
        raise unknown(f"{start.game} feature", str(name), names)
    tuples = tuples_of(start)
    if snapshots := [event for event in events if "snapshot" in event]:
        tuples = read_snapshot(record, snapshots[-1])[_TUPLES]
    weights = start.with_array(np.append([numbers.get(name, 0.0) for name in names], tuples))
    return weights.with_defense(*last["defense"]) if last["event"] == "step" else weights


def snapshot_path(record: RunRecord, games: int) -> Path:
    """Each has a name of its own, so that a kill never leaves the record without its last one."""
    return record.folder / f"snapshot-{games:d}.npz"


def write_snapshot(path: Path, snapshot: Snapshot, values: Tuned) -> None:
    arrays: dict[str, Any] = dict(snapshot)
    if isinstance(values, Weights):
        arrays[_TUPLES] = tuples_of(values)
    with replacing(path) as file:
        np.savez(file, **arrays)


def read_snapshot(record: RunRecord, step: Event) -> Snapshot:
    path = snapshot_path(record, step["games"])
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path}: missing or damaged, and the run needs it") from None
