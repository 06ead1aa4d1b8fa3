"""Labelled positions for anyone's learner, and the way back from a linear model to weights."""

import os
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ck_engine import Game, InputError, Weights
from ck_engine.errors import located, quoted
from ck_engine.evaluation import Floats, base_name
from tuning.arena.folder import GAMES_NAME, SETTINGS_NAME
from tuning.arena.match import Match
from tuning.arena.own_games import own_games, records_of
from tuning.arena.tournament import Tournament
from tuning.data.reading import saved_games
from tuning.data.record import Record
from tuning.data.sample import HELD_OUT_SHARE, NamedGames, Sample, is_held_out, read_sample
from tuning.study.outcomes import self_played
from tuning.study.run import Run
from tuning.table import joined_parts

GamesLike: TypeAlias = str | Path | Match | Tournament | Run

_RUN_POSITIONS, _FRESH_GAMES = 30_000, 2000
_MOST_DENSE_VALUES = 250_000_000  # a gigabyte
_DETAILS = ["group", "ply", "label", "evidence"]


class Examples(pd.DataFrame):
    """Training data: a row for each position, with the columns of `features(position, seat=0)`.

    Labels and other details are kept in the index, so that they stay with their rows. A label is 1
    if the first player wins, 0 for a draw and -1 for a loss. `evidence` is how much a row counts.
    Rows of one group share their label: they are one game, or one position. In scikit-learn's terms
    the table is X, and `labels`, `evidence` and `groups` are y, sample_weight and groups.

    >>> _ = Path("games.txt").write_text("4455667\\t1-0")
    >>> data = examples("games.txt")
    >>> data.labels.tolist(), data["paths.missing3"].tolist()[:2]
    ([1, 1, 1, 1, 1], [0.0, 7.0])
    """

    _metadata = ["_blank"]  # noqa: RUF012
    _blank: Weights | None = None  # has the game and the families of the columns

    @property
    def _constructor(self) -> type["Examples"]:
        return Examples

    def __finalize__(self, other: Any, method: str | None = None, **options: Any) -> "Examples":
        super().__finalize__(other, method, **options)
        blanks = [part._blank for part in joined_parts(other) if isinstance(part, Examples)]
        if blanks and all(blank and blank.games == blanks[0].games for blank in blanks):  # type: ignore[union-attr]
            self._blank = blanks[0]
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in self.columns if name not in _DETAILS)

    @property
    def features(self) -> sparse.csr_array:
        """The table as a sparse matrix."""
        rows = self[list(self.names)]
        is_sparse = all(isinstance(kind, pd.SparseDtype) for kind in rows.dtypes)
        return sparse.csr_array(rows.sparse.to_coo() if is_sparse else rows.to_numpy(), dtype=float)

    @property
    def labels(self) -> NDArray[np.int8]:
        return self._level("label")

    @property
    def points(self) -> Floats:
        """The labels as the first player's points: 1, 0.5 or 0."""
        return (self.labels + 1) / 2

    @property
    def evidence(self) -> Floats:
        return self._level("evidence")

    @property
    def groups(self) -> NDArray[np.uint64]:
        return self._level("group")

    @property
    def plies(self) -> NDArray[np.int64]:
        """The moves played before each position."""
        return self._level("ply")

    def split(self, share: float = HELD_OUT_SHARE) -> tuple["Examples", "Examples"]:
        """A part to fit, and about `share` to hold out. A group always goes to the same part."""
        held_out = is_held_out(self.groups, share)
        return self[~held_out], self[held_out]

    def to_weights(self, model: Any) -> Weights:
        """The weights of a linear model that was fitted to these columns, or to some of them.

        `model` has `coef_`, or is the coefficients: by name, or one for each column. The rows show
        only the first player's side, but weights play both. The coefficient of a `defense.*` column
        is therefore added to the weight of the feature that it copies, times the regression slope
        between the two columns.
        """
        if self._blank is None:
            raise InputError(
                "the game of this table is unknown; use a table from examples(), or a part of one"
            )
        weights: dict[str, float] = {}
        for name, value in _coefficients(model, self.names).items():
            base = base_name(name)
            if base != name and name in self and base in self:
                copy, feature = self[name].to_numpy(float), self[base].to_numpy(float)
                name, value = base, value * (copy @ feature) / (feature @ feature or 1.0)
            weights[name] = weights.get(name, 0.0) + value
        return self._blank.replace(weights)

    def _level(self, name: str) -> Any:
        if name not in (*self.index.names, *self.columns):
            raise InputError(f"each row's {name} was in the index, which has been dropped; keep it")
        return (self[name] if name in self else self.index.get_level_values(name)).to_numpy()


def examples(
    files: GamesLike | Iterable[GamesLike],
    game: Game | str | None = None,
    *,
    weights: Weights | None = None,
    input_format: str | None = None,
    most: int | None = None,
) -> Examples:
    """The labelled positions of a match, a tournament, a run or a file, or of several of those.

    A run gives its recorded self-play games. If it has none, its tuned player plays new ones
    against itself. The columns are the features of `weights`, except tuples. The default is the
    run's features, or else the built-in ones. Positions where a player can win in one move are left
    out, since the search never scores them. So are games lost by forfeit, and games whose opening
    is not a tuning opening: play a match with `opening_set="tuning"`. Of more than `most`
    positions, about that many are taken, evenly. With a run, `most` defaults to 30,000.

    >>> _ = Path("solved.txt").write_text("226744515337 7")
    >>> examples("solved.txt").labels.tolist()
    [1]
    """
    is_many = isinstance(files, Iterable) and not isinstance(files, str)
    sources = list(map(_opened, files if is_many else [files]))  # type: ignore[arg-type]
    if not sources:
        raise InputError("there is nothing to take examples from")
    if most is not None and not (isinstance(most, Real) and most >= 1):
        raise InputError(f"most must be 1 or more, not {quoted(most)}")
    if run := next((source for source in sources if isinstance(source, Run)), None):
        game, most = game or run.game, most or _RUN_POSITIONS
        if weights is None and run.parameters is None:
            weights = run.weights.for_game(game)
    games = [_games(source, game) for source in sources]
    sample, weights = read_sample(games, weights, game, input_format, most, defense=True)
    table = _as_table(sample)
    table._blank = Weights(weights.games, custom=weights.custom)
    return table


def _opened(source: GamesLike) -> GamesLike:
    """A folder stands for its run, or for its match's saved games."""
    if isinstance(source, Match | Tournament | Run):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"examples come from a match, a tournament, a run or files, not {quoted(source)}"
        )
    if os.path.isfile(Path(source, SETTINGS_NAME)):
        return Path(source, GAMES_NAME)
    return Run(source) if os.path.isdir(source) else source


def _games(source: GamesLike, game: Game | str | None) -> str | Path | NamedGames:
    if isinstance(source, Run):
        rules = Game.parse(game or source.game)
        if not (records := _recorded(source, rules)):
            count = min(source.study.games, _FRESH_GAMES)
            records, _ = own_games(source.player(rules), rules, count, source.study.seed)
        return NamedGames(source.path, records)
    if isinstance(source, Match | Tournament):
        return NamedGames("the match", saved_games(source.games_as_text()))
    return source


def _recorded(run: Run, game: Game) -> list[Record]:
    """None for a run on several boards, whose journal does not say which game was on which."""
    if list(map(Game.parse, run.study.game)) != [game]:
        return []
    outcomes = (stored for step in run.journal.steps for stored in step.outcomes)
    records = []
    for stored in (stored for stored in outcomes if stored.openings):
        with located(run.path):
            points, moves = self_played(stored, game)
        records += records_of(game, moves, points, stored.openings or 0)
    return records


def _as_table(sample: Sample) -> Examples:
    index = pd.MultiIndex.from_arrays(
        [sample.groups, sample.plies, sample.labels, sample.evidence],
        names=_DETAILS,
    )
    matrix = sample.features.astype(np.float32)
    if len(sample) * len(sample.names) <= _MOST_DENSE_VALUES:
        return Examples(matrix.toarray(), index, sample.names, copy=False)
    # pandas's own conversion would turn the zeros into NaN.
    by_column = matrix.tocsc()
    columns = {
        name: pd.arrays.SparseArray(by_column[:, [place]].toarray().ravel(), fill_value=0)
        for place, name in enumerate(sample.names)
    }
    return Examples(columns, index)


def _coefficients(model: Any, columns: tuple[str, ...]) -> dict[str, float]:
    values, names = getattr(model, "coef_", model), getattr(model, "feature_names_in_", columns)
    if hasattr(values, "keys"):
        names, values = zip(*values.items(), strict=True) if len(values) else ((), ())
    try:
        rows = np.atleast_2d(np.asarray(values, float))
    except (TypeError, ValueError):
        kind = type(model).__name__
        raise InputError(f"expected a fitted linear model or coefficients, not {kind}") from None
    if rows.shape[1:] != (len(names),):
        raise InputError(f"expected {len(names):,} coefficients, not {rows.shape[-1]:,}")
    # A classifier has a row for each label, in order. A win against a loss is what counts.
    return dict(
        zip(names, (rows[-1] - rows[0] if len(rows) > 1 else rows[0]).tolist(), strict=True)
    )
