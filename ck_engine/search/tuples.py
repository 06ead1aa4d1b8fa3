"""The part of the score that comes from tuples. evaluation/tables.py defines it.

With gravity a drop changes a third of the tuples, so it adds a vector to them all, and a leaf looks
them all up. Without gravity a piece changes few, so it steps those and keeps a running score.
"""

import math

import numpy as np

from ck_engine.evaluation.tables import TupleTables
from ck_engine.search.compiler.intrinsics import add_chunks, copy_bytes
from ck_engine.search.compiler.jit import ONE, TWO, helper, inlined, int64, uint64
from ck_engine.search.free.geometry import by_square
from ck_engine.search.structs import CHUNK_LANES, END, Struct


def set_tuples(engine: Struct, tables: TupleTables | None) -> None:
    """Call this after `fold`, whose score of the empty board it adds to."""
    tuples = engine["tuples"]
    if tables is None:
        tuples["count"] = 0
        return
    count = len(tables.firsts)
    tuples["count"], tuples["unit"] = count, tables.unit
    tuples["scores"][:, :, : tables.scores.shape[2]] = tables.scores
    tuples["firsts"][:count] = tables.firsts
    if engine["gravity"]:
        tuples["chunks"] = math.ceil(count / CHUNK_LANES)
        padding = (0, 0), (0, 0), (0, -count % CHUNK_LANES)
        steps = np.pad(tables.steps, padding).reshape(-1, CHUNK_LANES)
        tuples["steps"]["lanes"][: len(steps)] = steps
    else:
        _set_links(tuples, tables)
        first, second = tables.unit * tables.scores[:, :, tables.firsts].sum(2, np.int64).T
        engine["empty_scores"] += first + (second << 32)


def _set_links(tuples: Struct, tables: TupleTables) -> None:
    area = len(tables.steps)
    squares, numbers = np.nonzero(tables.steps[:, 0])
    grouped, tuples["link_starts"][:area] = by_square(squares, numbers, area)
    links, real = tuples["links"][: len(grouped)], grouped != END
    links["number"] = grouped
    links["steps"][real] = tables.steps[squares, :, numbers]
    links["first"][real] = tables.firsts[numbers]


@inlined
def drop(engine: Struct, frame: Struct, child: Struct, square: int, piece: int) -> None:
    """With gravity, fill in the child's arrangements."""
    tuples = engine.tuples
    step = tuples.steps[(uint64(3) * square + piece - ONE) * tuples.chunks]
    add_chunks(child.arrangements, frame.arrangements, step, tuples.chunks)


@inlined
def score_for_turn(engine: Struct, frame: Struct) -> int:
    """With gravity, the score of the tuples for `engine.seat`."""
    tuples, total = engine.tuples, 0
    scores, numbers = tuples.scores[engine.seat, frame.turn], frame.arrangements.numbers
    for number in range(tuples.count):
        total += scores[tuples.firsts[number] + numbers[number]]
    return tuples.unit * total


@helper
def place(engine: Struct, frame: Struct, child: Struct, square: int, piece: int) -> None:
    """Without gravity, fill in the child's arrangements, and add the change to its `scores`."""
    tuples, numbers = engine.tuples, child.arrangements.numbers
    copy_bytes(child.arrangements, frame.arrangements, int64(TWO * tuples.count))
    scores, at = tuples.scores[engine.seat], uint64(tuples.link_starts[square])
    first = second = 0  # the change with each seat to move
    while tuples.links[at].number != END:
        link = tuples.links[at]
        before, step = link.first + numbers[link.number], link.steps[piece - ONE]
        numbers[link.number] += step
        first += scores[0, before + step] - scores[0, before]
        second += scores[1, before + step] - scores[1, before]
        at += ONE
    child.scores += tuples.unit * (first + (second << 32))
