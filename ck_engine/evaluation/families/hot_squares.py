"""Families about hot squares: the last empty squares of lines that are otherwise complete."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ck_engine.evaluation.families.labels import capped, mover, role, several, started, turn
from ck_engine.evaluation.family import family
from ck_engine.evaluation.states.board import PHASES, Board
from ck_engine.evaluation.states.columns import DROPS
from ck_engine.evaluation.states.kind import Term
from ck_engine.evaluation.states.prospects import Prospects
from ck_engine.evaluation.states.view import View

MAX_ROWS = 8
_PARITIES = (("odd", True), ("even", False))


@family
def odd_even(view: View) -> Iterator[Term]:
    if view.game.gravity:
        yield from _line_parity(view)
        yield from _lowest_hot_squares(view)
        yield from _across_columns(view)


def _line_parity(view: View) -> Iterator[Term]:
    lines, who = view.lines, role(view)
    odd_count = (lines.empty & lines.odd).sum(axis=1)
    for missing in started(view, 3):
        found = (lines.missing == missing) & ~lines.vertical
        for odd in range(missing + 1):
            suits = odd == (0 if view.closer else missing)
            yield lines.feature(
                f"{who}.missing{missing}.odd{odd}",
                found & (odd_count == odd),
                f"The {who}'s horizontal and diagonal live lines that miss {missing}, with "
                f"exactly {odd} of those squares odd",
                guess=suits * 3.0 ** (3 - missing),
            )


def _lowest_hot_squares(view: View) -> Iterator[Term]:
    columns, who = view.columns, role(view)
    lowest = columns.own[:, 0]
    for row in range(MAX_ROWS):
        meaning = f"Columns whose lowest hot square is hot for the {who} and in row {row + 1}"
        yield columns.feature(f"{who}.hot.row{row + 1}", lowest & (columns.row == row), meaning)
    for parity, odd in _PARITIES:
        found = lowest & (columns.odd == odd)
        name = f"{who}.hot.{parity}"
        such = f"Columns whose lowest hot square is {parity} and hot for the {who}"
        guess = 20.0 if odd != view.closer else 5.0
        yield columns.feature(name, found, such, guess)
        for drops in range(DROPS - 1):
            meaning = f"{such}, with exactly {several(drops, 'empty square')} under it"
            yield columns.feature(f"{name}.drops{drops}", found & (columns.drops == drops), meaning)
        for above in range(columns.own.shape[1]):
            square = f"the square {above} above it" if above else "that same square"
            meaning = f"{such}, where {square} is hot for the opponent"
            yield columns.feature(f"{name}.other{above}", found & columns.other[:, above], meaning)
            if above > 1:
                meaning = f"{such}, where {square} is hot for the {who} too"
                yield columns.feature(f"{name}.own{above}", found & columns.own[:, above], meaning)


def _across_columns(view: View) -> Iterator[Term]:
    board, who = view.board, role(view)
    wins = _zugzwang_winner(board) == (-1 if view.closer else 1)
    for phase in range(1, PHASES + 1):
        yield board.feature(
            f"{who}.zugzwang.phase{phase}",
            wins & (board.phase == phase),
            f"1 for the {who} if the zugzwang favors the {who} and the phase is {phase}",
            guess=20,
        )
    if view.closer:
        return
    odd_counts = np.column_stack([board.odd_opener, board.odd_closer, board.odd_shared])
    for counts in itertools.product(range(3), repeat=3):
        own, other, shared = (capped(count, 2) for count in counts)
        for even in (0, 1) if sum(counts) <= 3 else ():
            yield board.feature(
                "columns.odd{}{}{}.even{}".format(*counts, even),
                (odd_counts == counts).all(axis=1) & ((board.even_closer > 0) == even),
                f"1 for the opener if the odd deciding squares number {own} for the opener alone, "
                f"{other} for the closer alone and {shared} shared, and "
                f"{'some' if even else 'no'} deciding square is even",
            )


def _zugzwang_winner(board: Board | Prospects) -> NDArray[np.int64]:
    """1 for the opener, -1 for the closer, 0 for neither, if no new hot square appears.

    Each odd hot column takes an odd number of squares out of play, which passes the zugzwang to
    the other player, who may pass it back by giving up an odd hot square of their own.
    """
    lead = board.odd_opener - board.odd_closer
    shared = board.odd_shared
    opener = (lead > 0) | ((lead == 0) & (shared % 2 == 1))
    closer = (lead < -1) | (shared > 0) | (board.even_closer > 0)
    return np.select([opener, closer], [1, -1], 0)


@family
def prospects(view: View) -> Iterator[Term]:
    """Having one line that zugzwang could complete matters far more than having a third."""
    if not view.game.gravity or view.closer:
        return
    board = view.prospects
    winner = _zugzwang_winner(board)
    for own, other in itertools.product(range(3), repeat=2):
        found, name = (board.own == own) & (board.other == other), f"opener{own}.closer{other}"
        meaning = (
            f"1 for the opener if the opener's prospects number {capped(own, 2)} and the "
            f"closer's {capped(other, 2)}"
        )
        yield board.feature(name, found, meaning, guess=5 * (own - other))
        for who, sign in (("opener", 1), ("closer", -1)):
            leads = f"{meaning}, and the zugzwang favors the {who}"
            yield board.feature(f"{name}.{who}_leads", found & (winner == sign), leads)


@family
def double_threats(view: View) -> Iterator[Term]:
    board, crossings, who = view.board, view.crossings, turn(view)
    meaning = "1 if two or more of the player's hot squares are playable"
    yield board.feature("fork", board.own_ready > 1, meaning, guess=100)
    if view.to_move:
        meaning = "1 for the player to move, if one of that player's hot squares is playable"
        yield board.feature("win_in_one", board.own_ready > 0, meaning, guess=200)
    for lines in (2, 3, 4):
        yield crossings.feature(
            f"{who}.crossing{lines}",
            np.minimum(crossings.missing2, 4) == lines,
            f"Empty squares on {capped(lines, 4)} live lines that miss 2, of {mover(view)}",
            guess=lines,
        )
    if not view.game.gravity:
        return
    columns = view.columns
    clear = columns.own & (np.cumsum(columns.other, axis=1) - columns.other == 0)
    stacked = clear[:, :-1] & clear[:, 1:]
    meaning = (
        "Columns whose lower part has two of the player's hot squares directly above each other, "
        "with none of the opponent's below the upper one"
    )
    yield columns.feature("stacked", stacked.any(axis=1), meaning, guess=60)
    meaning = (
        "Columns whose lowest hot square is the player's alone, has at most one empty square "
        "under it, and has another of the player's directly above it"
    )
    yield columns.feature("stacked.near", stacked[:, 0] & (columns.drops <= 1), meaning, guess=40)


@family
def hot_kinds(view: View) -> Iterator[Term]:
    """2-Connect-2: whether a line needs the player's own pieces or neutral ones."""
    if not view.game.neutral:
        return
    lines, columns, gaps, who = view.lines, view.columns, view.gaps, role(view)
    for parity, odd in _PARITIES:
        found = columns.own[:, 0] & (columns.odd == odd)
        neutral = columns.own_neutral[:, 0]
        meaning = f"Columns whose lowest hot square is {parity} and wins for the {who}"
        yield columns.feature(
            f"{who}.{parity}.neutral", found & neutral, f"{meaning} with a neutral piece"
        )
        yield columns.feature(
            f"{who}.{parity}.own", found & ~neutral, f"{meaning} only with an own piece", 2
        )
    tied = columns.own_neutral[:, 0] & columns.other_neutral[:, 0]
    meaning = f"For the {who}: columns where a neutral piece on the lowest hot square ties the game"
    yield columns.feature(f"{who}.tie", tied, meaning)
    neutrals = lines.neutral.sum(axis=1)
    odd_count = (lines.empty & lines.odd).sum(axis=1)
    for missing, held in itertools.product(started(view), range(3)):
        name = f"missing{missing}.neutrals{held}"
        what = f"live lines that miss {missing} and hold {several(held, 'neutral piece')}"
        found = (lines.missing == missing) & (neutrals == held)
        yield lines.feature(f"{name}.vertical", found & lines.vertical, f"Vertical {what}")
        for count in range(missing + 1):
            meaning = (
                f"The {who}'s horizontal and diagonal {what}, with exactly {count} of their "
                "empty squares odd"
            )
            yield lines.feature(
                f"{who}.{name}.odd{count}", found & ~lines.vertical & (odd_count == count), meaning
            )
        playable = gaps.playable * ((gaps.missing == missing) & (gaps.neutrals == held))
        meaning = f"Playable squares, summed over the {what}, of {mover(view)}"
        yield gaps.feature(f"{turn(view)}.{name}.playable", playable, meaning)
