"""The columns that say what a row measured and how, and the names that they give to its series."""

from typing import Any, NamedTuple

import pandas as pd

SHARES, INTERACTIONS = "fair share", "interaction"
# These name a series whenever they vary. Any other column does so only if rows need it.
LEADING = ("measure", "source", "game", "limit")
_FIGURES = ("elo", "weight", "log_loss_saved", "difference")
_DETAILS = ("games", "seeds", "influence", "meaning", "weights", "clear")


class Measure(NamedTuple):
    title: str
    caption: str = ""
    is_rising: bool | None = None  # whether the lowest Elo is the most telling, and comes first


_REMOVED = "Each row is the logistic Elo of the weights without one group, against the full ones."
_ALONE = "Each row is the logistic Elo of win paths plus one group, against win paths alone."
_ADDED = "Each row is the logistic Elo of the weights with one more family, against those without."
_AS_THEY_ARE = " Nothing was retuned, so intervals (95%) are for these very weights."
_RETUNED = " Both sides were first tuned afresh."
MEASURES = {
    "removed": Measure("Removed, against the full weights", _REMOVED + _AS_THEY_ARE, True),
    "removed and retuned": Measure(
        "Removed, against the full weights; both retuned", _REMOVED + _RETUNED, True
    ),
    "alone": Measure("Added alone to win paths, against win paths", _ALONE + _AS_THEY_ARE, True),
    "alone and retuned": Measure(
        "Added alone to win paths, against win paths; both retuned", _ALONE + _RETUNED, True
    ),
    "added": Measure(
        "Added, against the weights without it; both refitted",
        f"{_ADDED} Both sides were refitted to the same games.",
    ),
    "number removed": Measure(
        "Set to zero, against the tuned values",
        "Each row is the logistic Elo of the tuned values with one number set to zero.",
        True,
    ),
    "technique removed": Measure(
        "Technique removed, against the full search",
        "Each row is the logistic Elo of the search without one technique, against the full one.",
        True,
    ),
    SHARES: Measure(
        "Fair shares of the gain over win paths",
        "Each row is a family's Shapley share of the Elo gained over win paths.",
        False,
    ),
    INTERACTIONS: Measure(
        "What two families gain together, beyond their gains apart",
        "Each row is the Elo that two families gain together, beyond their gains apart. They "
        "overlap if it is negative, and need each other if it is positive.",
        True,
    ),
}


def is_condition(name: Any) -> bool:
    return name in (*LEADING, "depth", "openings", "seed", "version") or str(name)[:6] == "games_"


def is_result(name: Any) -> bool:
    """Whether a column holds what was found, and so never tells two series apart."""
    return name in _DETAILS or any(str(name).startswith(figure) for figure in _FIGURES)


def telling_columns(table: pd.DataFrame, key: str) -> list[Any]:
    """The columns that tell apart the rows that have one `key`. They may be a user's own."""
    texts = table.map(str)
    chosen = [name for name in LEADING if name in table and texts[name].nunique() > 1]
    others = (name for name in table if name != key and not is_result(name))
    for name in sorted(others, key=is_condition):
        if texts.duplicated([key, *chosen, name]).sum() < texts.duplicated([key, *chosen]).sum():
            chosen.append(name)
    return chosen


def series_names(table: pd.DataFrame, key: str) -> pd.Series:
    """Each row's series, like "7x6k4, depth 2". No series has a `key` twice."""

    def part(name: Any, value: Any) -> str:
        if pd.isna(value):
            return ""
        return value if isinstance(value, str) else f"{str(name).replace('_', ' ')} {value:g}"

    columns = telling_columns(table, key)
    rows = table[columns].to_dict("records") if columns else [{}] * len(table)
    texts = [", ".join(filter(None, map(part, row, row.values()))) for row in rows]
    names = pd.Series(texts, table.index, object)
    repeats = table.groupby([names, table[key].map(str)]).cumcount()
    return (names + (repeats + 1).map(" #{}".format)).str.strip() if repeats.any() else names
