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
        swept = _Swept(self, among)
        for column in columns:
            swept.toggle(column)
        while len(columns) < size:
            columns = [*columns, swept.add_best()]
        for _ in range(_MOST_PASSES):
            before = set(columns)
            for place, column in enumerate(columns):
                swept.toggle(column)
                columns[place] = swept.add_best()
            if set(columns) == before:
                break
        return columns


class _Swept:
    """Goodnight's sweep operator: a column enters or leaves the fit by one rank-one update."""

    def __init__(self, problem: LeastSquares, among: Sequence[int]) -> None:
        self._matrix = np.asfortranarray(np.vstack([problem.gram, problem.moments]))
        self._is_free = np.isin(np.arange(len(problem.moments)), among)

    def add_best(self) -> int:
        gains = self._matrix[-1] ** 2 / np.abs(self._matrix.diagonal())
        column = int(np.where(self._is_free, gains, -1).argmax())
        self.toggle(column)
        return column

    def toggle(self, column: int) -> None:
        matrix, pivot = self._matrix, self._matrix[column, column]
        down, across = matrix[:, column].copy(), matrix[column].copy()
        linalg.blas.dger(-1 / pivot, down, across, a=matrix, overwrite_a=True)
        matrix[:, column], matrix[column] = -down / pivot, across / pivot
        matrix[column, column] = 1 / pivot
        self._is_free[column] = not self._is_free[column]
