"""A Kaggle ConnectX submission: kaggle_agent.py with one game's tables filled in."""

import base64
import itertools
import json
import textwrap
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ck_engine import Game, InputError, Weights
from ck_engine.evaluation.states import states_of
from ck_engine.search.engine import Engine
from ck_engine.search.records import END, EVENT_BITS, Record
from ck_engine.text import write_text

_PLACEHOLDER = 'TABLES = ""'


def export_kaggle(weights: Weights, game: Game, path: Path) -> None:
    if not game.gravity or game.neutral:
        raise InputError(f"Kaggle plays Connect-K with gravity, not {game}")
    packed = base64.b64encode(
        zlib.compress(json.dumps(_tables(weights, game)).encode(), 9)
    ).decode()
    source = Path(__file__).with_name("kaggle_agent.py").read_text(encoding="utf-8")
    write_text(
        path,
        source.replace(
            _PLACEHOLDER, 'TABLES = """\n' + "\n".join(textwrap.wrap(packed, 96)) + '\n"""'
        ),
    )


def _tables(weights: Weights, game: Game) -> dict[str, Any]:
    """The compiled board's own tables, so that the agent cannot disagree with it."""
    engine, states = Engine(game, table_entries=1), states_of(game)
    engine.set_weights(weights)
    record = engine.record
    packed = np.concatenate(
        [record["tables"][kind][:, :size] for kind, size in states.sizes.items() if size], axis=1
    )
    low = packed.astype(np.int32)
    slots, patterns = int(record["slot_count"]), states.line_patterns.size
    transitions = record["transitions"][: game.k * 3 * patterns]
    events = record["events"][transitions["event"]]
    return {
        "size": [game.width, game.height, game.k],
        "scale": engine.scale,
        "scores": np.stack([low, (packed - low) >> 32], axis=1).tolist(),
        "empty_board": record["empty_board"]["states"][:slots].tolist(),
        "first_states": record["first_states"][:slots].tolist(),
        "first_column": int(record["first_column"]),
        "first_board": int(record["first_board"]),
        "column_counters": record["column_counters"][: states.sizes["columns"]].tolist(),
        "phase_states": record["phase_states"][: game.area + 1].tolist(),
        "patterns": patterns,
        "transitions": np.column_stack(
            [
                transitions["after"],
                transitions["gap_step"],
                events["seat"],
                events["crossing_step"],
                np.where(events["hot_kinds"], events["hot_index"].astype(int), -1),
            ]
        ).tolist(),
        "squares": [_square(record, square, game.k) for square in range(game.area)],
    }


def _square(record: Record, square: int, k: int) -> dict[str, Any]:
    def listed(name: str) -> list[Any]:
        entries = record[f"{name}s"][record[f"{name}_starts"][square] :]
        return [
            entry.item()
            for entry in itertools.takewhile(lambda entry: entry["slot"] != END, entries)
        ]

    filled, links = int(record["filled_steps"][square]), listed("link")
    steps = [(2 * square, filled), (2 * square + 1, filled), *listed("lift")]
    return {
        "steps": steps + [(slot + 1, gap_step) for slot, gap_step, *_ in links],
        "lines": [
            (slot, start, (record["line_squares"][at >> EVENT_BITS :][:k] // 2).tolist())
            for slot, _, start, _, at in links
        ],
    }
