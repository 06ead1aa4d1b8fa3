"""A Kaggle ConnectX submission: kaggle_agent.py with one game's tables filled in."""

import base64
import json
import textwrap
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ck_engine import Game, InputError, Weights
from ck_engine.evaluation import states_of
from ck_engine.game import EMPTY, MAX_SIDE
from ck_engine.search import Codes, Engine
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
    engine, states = Engine(game), states_of(game)
    engine.set_weights(weights)
    record, board = engine.record, engine.record["with_gravity"]
    packed = record["scores"][:, : record["entry_count"]]
    low = packed.astype(np.int32)
    count, codes = int(board["line_count"]), Codes(states)
    chunks = board["steps"]["lanes"][: 2 * game.area * board["lane_chunks"]]
    steps = chunks.reshape(game.area, 2, -1)[..., MAX_SIDE : MAX_SIDE + 2 * count]  # after `tops`
    crossings = record["first_crossing"] + board["no_crossings"]["states"][: game.area]
    cells = states.line_patterns.cells[codes.patterns]
    return {
        "size": [game.width, game.height, game.k],
        "scale": engine.scale,
        "scores": np.stack([low, (packed - low) >> 32], axis=1).tolist(),
        "lines": board["line_squares"][:count, : game.k].tolist(),
        "empty_board": record["empty_board"]["lanes"]["codes"][:count].ravel().tolist(),
        "steps": steps.astype(np.int16).tolist(),
        "empty_squares": [np.flatnonzero(held == EMPTY).tolist() for held in cells],
        "first_entries": board["first_entries"][:count].tolist(),
        "first_square": int(record["first_square"]),
        "first_column": int(record["first_column"]),
        "crossings": crossings.tolist(),
        "column_counters": board["column_counters"][: states.sizes["columns"]].tolist(),
        "counter_states": board["counter_states"].tolist(),
        "first_prospect": int(record["first_prospect"]),
        "board_entries": record["board_entries"][: game.area + 1].tolist(),
    }
