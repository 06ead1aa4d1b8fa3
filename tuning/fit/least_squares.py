"""Least squares that can be solved for any subset of its columns in milliseconds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from ck_engine.evaluation import Floats
from tuning.data.sample import Sample

_CHUNK_ROWS = 4000
_RESTARTS = 20
_MOST_PASSES = 5


@dataclass(frozen=True)
class LeastSquares:
    """The normal equations `gram @ weights = moments`. They add up over sets of positions."""

    gram: Floats
    moments: Floats

    @classmethod
    def of(cls, rows: sparse.csr_array, targets: Floats, evidence: Floats) -> "LeastSquares":
        size = rows.shape[1]
        gram, moments, roots = np.zeros((size, size)), np.zeros(size), np.sqrt(evidence)
        for start in range(0, len(targets), _CHUNK_ROWS):
            chunk = slice(start, start + _CHUNK_ROWS)
            scaled = rows[chunk].toarray() * roots[chunk, None]
            gram += scaled.T @ scaled
            moments += (targets[chunk] * roots[chunk]) @ scaled
        return cls(gram, moments)

    @classmethod
    def near(cls, examples: Sample, logits: Floats) -> "LeastSquares":
        """Logistic regression near a model that predicts `logits`: solving is a Newton step."""
        chances = expit(logits)
        variances = np.maximum(chances * (1 - chances), 1e-6)
        targets = logits + (examples.points - chances) / variances
        return cls.of(examples.features, targets, examples.evidence * variances)

    def __add__(self, other: "LeastSquares") -> "LeastSquares":
        return LeastSquares(self.gram + other.gram, self.moments + other.moments)

    def with_ridge(self, penalties: Floats) -> "LeastSquares":
        return LeastSquares(self.gram + np.diag(penalties), self.moments)

    def solve(self, columns: Sequence[int]) -> Floats:
        """The best weights that are zero outside `columns`."""
        chosen, weights = np.array(columns, int), np.zeros(len(self.moments))
        factor = linalg.cho_factor(self.gram[np.ix_(chosen, chosen)])
        weights[chosen] = linalg.cho_solve(factor, self.moments[chosen])
        return weights

    def best_subset(
        self, size: int, among: Sequence[int], random: np.random.Generator
    ) -> list[int]:
        """Greedy choice, then swaps. A third is then dropped and chosen again, several times."""
        best = self._improved([], size, among)
        for _ in range(_RESTARTS if size <= 50 else 0):
            other = self._improved(
                random.permutation(best)[(size + 2) // 3 :].tolist(), size, among
            )
            best = max(best, other, key=lambda columns: self.moments @ self.solve(columns))
        return sorted(best)

    def _improved(self, columns: list[int], size: int, among: Sequence[int]) -> list[int]:
        swept = _Swept(self, among, size)
        for place, column in enumerate(columns):
            swept.add(place, column)
        columns = [*columns, *map(swept.add_best, range(len(columns), size))]
        for _ in range(_MOST_PASSES):
            before = set(columns)
            for place, column in enumerate(columns):
                swept.remove(place, column)
                columns[place] = swept.add_best(place)
            if set(columns) == before:
                break
        return columns


class _Swept:
    """Goodnight's sweep operator: a column enters or leaves the fit by one rank-one update.

    The fit has `size` places. Only their rows are kept, and those of an empty place are zero.
    """

    def __init__(self, problem: LeastSquares, among: Sequence[int], size: int) -> None:
        self._problem, count = problem, len(problem.moments)
        self._swept, self._gram = np.zeros((2, size, count))
        self._moments, self._spreads = np.zeros(size), problem.gram.diagonal().copy()
        self._is_allowed, self._is_out = np.zeros(count, bool), np.ones(count, bool)
        self._is_allowed[list(among)] = True

    def add_best(self, place: int) -> int:
        pulls = self._problem.moments - self._moments @ self._swept
        unexplained = self._spreads - np.einsum("pc,pc->c", self._gram, self._swept)
        gains = np.full(len(pulls), -1.0)
        np.divide(pulls**2, np.abs(unexplained), out=gains, where=self._is_allowed & self._is_out)
        self.add(place, column := int(gains.argmax()))
        return column

    def add(self, place: int, column: int) -> None:
        gram = self._problem.gram[column]
        row = gram * self._is_out - self._gram[:, column] @ self._swept
        self._sweep(row, column)
        self._swept[place], self._swept[place, column] = row / row[column], 1 / row[column]
        self._gram[place], self._moments[place] = gram, self._problem.moments[column]

    def remove(self, place: int, column: int) -> None:
        self._sweep(self._swept[place].copy(), column)
        self._swept[place] = self._gram[place] = self._moments[place] = 0

    def _sweep(self, row: Floats, column: int) -> None:
        down = -self._swept[:, column] / row[column]
        linalg.blas.dger(1, row, down, a=self._swept.T, overwrite_a=True)
        self._swept[:, column] = down
        self._is_out[column] = not self._is_out[column]
