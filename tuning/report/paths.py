"""The way that each weight or parameter went during a run, on a scale that one picture can show."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tuning.study.run import Run


class Paths(NamedTuple):
    values: pd.DataFrame  # by the games played
    named: list[str]  # the few columns that matter most
    meaning: str


def weight_paths(run: Run, top: int) -> Paths:
    """The largest weights are named. So are the parameters that crossed most of their ranges."""
    history = run.weight_history().astype(float)
    if run.journal.has_weights:
        history = history.loc[:, history.any()]
        return Paths(history, list(history.iloc[-1].abs().nlargest(top).index), "Weight")
    for parameter in run.declared:
        name = parameter.name
        values = np.array([parameter.min, parameter.max, *history[name]], float)
        low, high, *path = np.log(values) if parameter.log else values
        history[name] = 100 * (np.array(path) - low) / ((high - low) or 1)
    moved = (history.iloc[-1] - history.iloc[0]).abs()
    return Paths(history, list(moved.nlargest(top).index), "Place in its range (%)")
