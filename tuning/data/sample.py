"""Labelled positions for a fit, whether they come from self-play or from files."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ck_engine import Game, InputError, Weights
from ck_engine.errors import located, quoted
from ck_engine.evaluation import (
    TUPLES,
    Floats,
    base_names,
    tuple_terms,
    tuples_of,
    with_defense_names,
)
from ck_engine.game import NO_MOVE, cells_after
from ck_engine.search import quiet_rows
from tuning.data.opening_sets import TUNING, in_set
from tuning.data.reading import read_positions
from tuning.data.record import DRAW, FIRST_WINS, SECOND_WINS, Record, result_of_score
from tuning.data.replay import Flags, Keys, Moves, chunks_of, move_numbers, position_keys

# A game's positions share one result, so together they count as at most this many.
POSITIONS_PER_GAME = 8
HELD_OUT_SHARE = 0.1
_CHUNK_POSITIONS = 2000
_LABEL_OF_RESULT = {FIRST_WINS: 1, DRAW: 0, SECOND_WINS: -1}
_DENSE_VALUES = 4_000_000

log = logging.getLogger(__name__)


class NamedGames(NamedTuple):
    """Checked records of one game, and what messages call them."""

    name: str | Path
    records: list[Record]


@dataclass(frozen=True, eq=False)
class Sample:
    """Quiet positions as rows of `features`, with `labels`, all from the first player's side.

    A label is 1 for a win, 0 for a draw and -1 for a loss. `evidence` is how much a row counts.
    Rows with the same number in `groups` share their label: they are one game, or one position.
    """

    names: tuple[str, ...]
    features: sparse.csr_array
    labels: NDArray[np.int8]
    evidence: Floats
    groups: Keys
    plies: NDArray[np.int64]  # the moves played before each position

    @property
    def points(self) -> Floats:
        """The labels as the first player's points: 1, 0.5 or 0."""
        return (self.labels + 1) / 2

    def __len__(self) -> int:
        return len(self.labels)

    def split(self, share: float = HELD_OUT_SHARE) -> tuple["Sample", "Sample"]:
        """A part to fit, and about `share` to hold out. A group always goes to the same one."""
        held_out = is_held_out(self.groups, share)
        return self._rows(~held_out), self._rows(held_out)

    def _rows(self, chosen: Flags) -> "Sample":
        return Sample(
            self.names,
            self.features[chosen],
            self.labels[chosen],
            self.evidence[chosen],
            self.groups[chosen],
            self.plies[chosen],
        )


def is_held_out(groups: Keys, share: float) -> Flags:
    if not (isinstance(share, Real) and 0 <= share <= 1):
        raise InputError(f"the share to hold out must be from 0 to 1, not {quoted(share)}")
    # A key's last two digits already decide which set of openings a position is in.
    return groups // 100 % 1000 < 1000 * share


def join(parts: Sequence[Sample]) -> Sample:
    return Sample(
        parts[0].names,
        sparse.vstack([part.features for part in parts], format="csr"),
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.evidence for part in parts]),
        np.concatenate([part.groups for part in parts]),
        np.concatenate([part.plies for part in parts]),
    )


def read_sample(
    sources: Sequence[str | Path | NamedGames],
    weights: Weights | None,
    game: Game | str | None = None,
    input_format: str | None = None,
    most: int | None = None,
    defense: bool = False,
) -> tuple[Sample, Weights]:
    """The solved positions and those of finished games, and the weights whose features they have.

    The columns are as in `from_games`, and the features are by default the built-in ones.
    Of more than `most` positions, about that many are taken, evenly from all the sources.
    A game with a recorded opening is used only if that is a tuning opening.
    """
    if weights and len(weights.games) == 1:
        game = game or weights.game
    labelled: list[NamedGames] = []
    for source in sources:
        if not isinstance(source, NamedGames):
            default = weights.game if weights else "connect4"
            source = NamedGames(
                source, read_positions(source, game, input_format, default_game=default)
            )
        name, found = source.name, source.records[0].game
        weights = weights or Weights(game or found)
        if found not in weights.games:
            raise InputError(f"{name}: holds positions of {found}, not {weights.game}")
        labelled.append(NamedGames(name, _labelled(*source)))
    labelled = _from_tuning_openings(labelled)
    first = labelled[0].name
    size = sum(_size(record) for _, records in labelled for record in records)
    if not size:
        raise InputError(f"{first}: every game was lost by forfeit, or has no known result")
    assert weights is not None
    share = 1.0 if most is None else most / size
    parts: list[Sample] = []
    random = np.random.default_rng(0)
    del source
    while labelled:
        name, records = labelled.pop(0)  # so that their memory is free for the features
        with located(name):
            for chunk in chunks_of(records):
                parts += _from_records(weights, chunk, share, random, defense)
    del records, chunk
    sample = join(parts)
    if not len(sample):
        raise InputError(f"{first}: in every position the game is over, or one move ends it")
    return sample, weights


def from_games(
    weights: Weights,
    game: Game,
    moves: Moves,
    wanted: Flags,
    labels: NDArray[np.int8],
    evidence: Floats | None = None,
    groups: Keys | None = None,
    defense: bool = False,
) -> Sample:
    """The quiet ones among the positions that `wanted[row, n]` asks for: those after n moves.

    The other arrays have an entry for each row of `moves`. By default every position counts
    once, and each distinct game is a group. The columns are the base features. With `defense`,
    their copies follow. Otherwise one column follows, with the summed score of all the tuples.
    """
    features, taken = features_of_games(weights, game, moves, wanted)
    source, plies = np.nonzero(taken)
    evidence = np.ones(len(moves)) if evidence is None else evidence
    groups = position_keys(game, moves) if groups is None else groups
    if defense:  # the second player's copies are zero, from the first player's side
        copies, _ = features_of_games(weights, game, moves, wanted, defensive=True)
        blocks = [features, copies, sparse.csr_array(features.shape)]
        names = with_defense_names(base_names(weights))
    else:
        scores = _tuple_scores(weights, game, moves[source], plies)
        names, blocks = (
            (*base_names(weights), TUPLES),
            [features, sparse.csr_array(scores[:, None])],
        )
    features = sparse.hstack(blocks, format="csr")
    return Sample(names, features, labels[source], evidence[source], groups[source], plies)


def features_of_games(
    weights: Weights, game: Game, moves: Moves, wanted: Flags, defensive: bool = False
) -> tuple[sparse.csr_array, Flags]:
    """`quiet_rows` as a matrix, with a column for each base feature of `weights`."""
    of = weights.feature_set(game)
    rows, taken = quiet_rows(of, moves, wanted, with_tuples=False, defensive=defensive)
    parts = rows.values.astype(float), rows.columns.copy(), rows.starts.astype(np.int32)
    matrix = sparse.csr_array(parts, (len(rows.starts) - 1, len(of.base)))
    if of.over_tuples:
        games, plies = np.nonzero(taken)
        terms = tuple_terms(of, cells_after(game, moves[games], plies), plies % 2)
        values = (0 if defensive else terms[:, 0]) - terms[:, 1]
        columns = [custom.feature for custom in of.over_tuples]
        matrix += _spread_out(sparse.csr_array(values), columns, len(of.base))
    if len(weights.games) > 1:
        places = {name: place for place, name in enumerate(base_names(weights))}
        matrix = _spread_out(matrix, [places[feature.name] for feature in of.base], len(places))
    return matrix, taken


def tuples_in(
    weights: Weights, game: Game, moves: Moves, plies: NDArray[np.int64]
) -> Iterator[NDArray[np.int64]]:
    """In chunks: the tuple weights that each row of `moves` uses after its `plies`."""
    family = weights.feature_set(game).tuple_family
    for start in range(0, len(plies) if family.size else 0, _CHUNK_POSITIONS):
        chunk = slice(start, start + _CHUNK_POSITIONS)
        yield family.find(cells_after(game, moves[chunk], plies[chunk]), plies[chunk] % 2)


def _tuple_scores(weights: Weights, game: Game, moves: Moves, plies: NDArray[np.int64]) -> Floats:
    table = tuples_of(weights)
    chunks = tuples_in(weights, game, moves, plies) if table.any() else ()
    for_mover = np.concatenate([table[found].sum(axis=1) for found in chunks] or [0 * plies])
    return np.where(plies % 2, -1.0, 1.0) * for_mover


def _spread_out(matrix: sparse.csr_array, columns: list[int], width: int) -> sparse.csr_array:
    """A wider matrix, which has those of `matrix` as these columns."""
    return matrix @ sparse.eye_array(width, format="csr")[columns]


def _labelled(path: str | Path, records: list[Record]) -> list[Record]:
    """Without the games whose results say nothing about their positions."""
    kept, forfeits, unfinished = [], 0, 0
    for record in records:
        if record.is_forfeit and record.score is None:
            forfeits += 1
        elif _label(record) is not None:
            kept.append(record)
        elif record.is_recorded:
            unfinished += 1
        else:
            raise InputError(f"{path}, line {record.line}: has neither a score nor a result")
    for count, cause in ((forfeits, "lost by forfeit"), (unfinished, "with no known result")):
        if count:
            log.warning("%s: skipped %d of %d games, %s", path, count, len(records), cause)
    return kept


def _from_tuning_openings(sources: list[NamedGames]) -> list[NamedGames]:
    """Without the games whose openings later checks and matches will play."""
    kept = [NamedGames(name, list(_may_be_fitted(records))) for name, records in sources]
    given, left = (sum(len(records) for _, records in some) for some in (sources, kept))
    if given and not left:
        raise InputError(
            f"{sources[0].name}: every game has an opening that is kept for checks and "
            "measurements; add games from other openings, or play some with --opening-set tuning "
            '(opening_set="tuning" in Python)'
        )
    if left < given:
        cause = "whose openings are kept for checks and measurements"
        log.warning("Skipped %d of %d games, %s", given - left, given, cause)
    return kept


def _may_be_fitted(records: list[Record]) -> Iterator[Record]:
    for chunk in chunks_of(records):
        is_kept = np.array([not _has_opening(record) for record in chunk])
        if opened := [record for record in chunk if _has_opening(record)]:
            game, moves = opened[0].game, move_numbers(opened)
            moves[np.arange(game.area) >= [[record.opening] for record in opened]] = NO_MOVE
            is_kept[~is_kept] = in_set(position_keys(game, moves), TUNING)
        yield from itertools.compress(chunk, is_kept)


def _has_opening(record: Record) -> bool:
    """Whether it is a game that was played on from an opening, and not one labelled position."""
    return _is_played(record) and 0 < record.opening < record.count


def _label(record: Record) -> int | None:
    if record.score is None:
        return _LABEL_OF_RESULT.get(record.result or record.ending or "")
    return _LABEL_OF_RESULT[result_of_score(record.score, record.count % 2)]


def _is_played(record: Record) -> bool:
    """Whether its label is the result of all its positions, and not the value of the last."""
    return record.is_game and record.score is None


def _size(record: Record) -> int:
    return max(record.count - record.opening, 1) if _is_played(record) else 1


def _from_records(
    weights: Weights,
    records: Sequence[Record],
    share: float,
    random: np.random.Generator,
    defense: bool,
) -> Iterable[Sample]:
    game, moves = records[0].game, move_numbers(records)
    lengths, plies = (moves != NO_MOVE).sum(axis=1), np.arange(game.area)
    is_played = np.array([_is_played(record) for record in records])
    is_open = np.array([not record.ending for record in records])
    first = np.where(is_played, [record.opening for record in records], lengths)
    wanted = (plies >= first[:, None]) & (plies < (lengths + is_open)[:, None])
    if share < 1:
        wanted &= random.random(wanted.shape) < share
    evidence = np.minimum(1, POSITIONS_PER_GAME / np.maximum(wanted.sum(axis=1), 1))
    labels = np.array([_label(record) for record in records], np.int8)
    keys = position_keys(game, moves)
    # A position is read before its next move, so the last one needs some move to follow.
    moves[is_open, lengths[is_open]] = 0
    chunks = wanted.sum() * len(base_names(weights)) // _DENSE_VALUES + 1
    for rows in np.array_split(np.arange(len(records)), min(chunks, len(records))):
        about = labels[rows], evidence[rows], keys[rows]
        yield from_games(weights, game, moves[rows], wanted[rows], *about, defense)
