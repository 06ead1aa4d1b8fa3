"""A table as people read it: headings, cells with sensible digits, and footnotes.

Column names decide how figures are shown: `x_error` is half the 95% interval of `x`, `x_low` and
`x_high` are its ends, and `seeds` holds a list with each seed's Elo.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

from tuning.table.conditions import is_condition, is_result, series_names, telling_columns

if TYPE_CHECKING:
    from tuning.table import Table

SEEDS = "seeds"
_WIDE = {"family": "elo", "feature": "weight"}


class Column(NamedTuple):
    """A column as people read it."""

    heading: str
    cells: list[str]
    is_number: bool


def columns_of(table: pd.DataFrame) -> list[Column]:
    """Figures joined with their errors, and rounded to what those errors support."""
    columns = []
    for name, values in table.items():
        if name == SEEDS or figure_of(table, name) != name:
            continue
        if is_numeric_dtype(values) and not is_bool_dtype(values):
            columns += _number_columns(table, name)
        else:
            columns.append(Column(_heading(table, name), list(map(words, values)), False))
    return [column for column in columns if any(column.cells) or not column.cells]


def shown_columns(table: "Table") -> list[Column]:
    """The columns without the shared conditions. Several series of one figure go side by side."""
    if key := wide_key(table):
        return _side_by_side(table, key)
    hidden = [*table.conditions, *["depth"] * ("limit" in table), *["seed"] * (SEEDS in table)]
    return columns_of(table.drop(columns=filter(is_condition, hidden), errors="ignore"))


def wide_key(table: "Table") -> str | None:
    """The column that names the rows, if the table is shown with a column for each series."""
    key = next((key for key, figure in _WIDE.items() if key in table and figure in table), None)
    if not (key and table.conditions and (telling := telling_columns(table, key))):
        return None
    own = [name for name in table if not (is_condition(name) or is_result(name))]
    # A column that only repeats a condition, like the keys of a `concat`, is no loss.
    texts = table.map(str)
    series = len(texts.drop_duplicates(telling))
    lost = (name for name in own if len(texts.drop_duplicates([*telling, name])) > series)
    return key if set(lost) <= {key} else None


def _side_by_side(table: "Table", key: str) -> list[Column]:
    names, series = table[key].unique(), series_names(table, key)
    cells = pd.Series(_number_columns(table, _WIDE[key])[0].cells, [series, table[key]])
    return [Column(key.capitalize(), list(map(words, names)), False)] + [
        Column(words(name), list(cells[name].reindex(names, fill_value="")), True)
        for name in series.unique()
    ]


def stated_conditions(table: "Table") -> dict[str, Any]:
    """The conditions that no column shows, and that the title does not give."""
    stated = table.conditions
    if key := wide_key(table):
        shown = [*stated, *telling_columns(table, key), *["seed"] * (SEEDS in table)]
        for name in (name for name in table if is_condition(name) and name not in shown):
            values = table[name].convert_dtypes().dropna().unique().tolist()
            stated[name] = " or ".join(condition_text(name, value) for value in values)
    said = ["measure", *["depth"] * ("limit" in stated or "limit" in table)]
    said += ["seed"] * (SEEDS in table)  # which is then only the first of each row's
    return {name: value for name, value in stated.items() if name not in said and value != ""}


def rows_of(
    columns: Sequence[Column], text: Callable[[str], str], number: Callable[[str], str]
) -> list[list[str]]:
    """The headings, and then the cells, with words and numbers each written their own way."""
    shown = (
        [text(heading), *map(number if is_number else text, cells)]
        for heading, cells, is_number in columns
    )
    return [list(row) for row in zip(*shown, strict=True)]


def footnotes(table: "Table") -> list[str]:
    """What the measure is, the conditions as one sentence, and then the notes."""
    conditions = "; ".join(
        f"{name.replace('_', ' ')}: {condition_text(name, value)}"
        for name, value in stated_conditions(table).items()
    )
    sentences = [f"{conditions[0].upper()}{conditions[1:]}."] if conditions else []
    meanings = [table.meaning()] if table.meaning() else []
    return [*meanings, *sentences, *map(words, table.notes)]


def seed_rows(table: "Table") -> pd.DataFrame:
    """A row for each seed of each row, under that row's label. Empty if there are no seeds."""
    if SEEDS not in table:
        return pd.DataFrame()
    labels = [name for name in table if not is_result(name) and name not in table.conditions]
    rows = [
        {name: row[name] for name in labels} | {"seed": str(seed % 2**31), "elo": float(elo)}
        for row in table.to_dict("records")
        if isinstance(row[SEEDS], list)
        for seed, elo in enumerate(row[SEEDS], int(row.get("seed", 0)))
    ]
    return pd.DataFrame(rows)


def condition_text(name: str, value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) and name != "seed" else words(value)


def words(value: Any) -> str:
    """One line, with nothing in it that a terminal would obey."""
    if isinstance(value, list | tuple):
        return ", ".join(map(words, value))
    if value is None or value is pd.NA or value != value:
        return ""
    return "".join(letter if letter.isprintable() else " " for letter in str(value)).strip()


def figure_of(table: pd.DataFrame, name: Any) -> Any:
    """The column that an error or a bound belongs to. Any other belongs to itself."""
    figure, _, part = str(name).rpartition("_")
    return figure if part in ("error", "low", "high") and figure in table else name


def is_elo(name: Any) -> bool:
    return name in ("elo", "nelo", "difference")


def _number_columns(table: pd.DataFrame, name: Any) -> list[Column]:
    sign = "+" if is_elo(name) else ""
    form = f"z,.{_decimals(table, name)}f"

    def texts(column: Any, sign: str) -> list[str]:
        return ["" if pd.isna(value) else f"{value:{sign}{form}}" for value in table[column]]

    def joined(left: list[str], between: str, right: list[str]) -> list[str]:
        return [f"{a}{between}{b}" if b else a for a, b in zip(left, right, strict=True)]

    cells = texts(name, sign)
    if f"{name}_error" in table:
        cells = joined(cells, " ± ", texts(f"{name}_error", ""))
    columns = [Column(_heading(table, name), cells, True)]
    if f"{name}_low" in table and f"{name}_high" in table:
        ends = joined(texts(f"{name}_low", sign), " to ", texts(f"{name}_high", sign))
        columns.append(Column("95% interval", ends, True))
    return columns


def _decimals(table: pd.DataFrame, name: Any) -> int:
    """Enough for two digits of the typical error; with no errors, for three of the values."""
    if not is_float_dtype(table[name]):
        return 0
    has_errors = f"{name}_error" in table
    values = table[name].dropna()
    if not has_errors and (values % 0.5 == 0).all() and (values % 1).any():
        return 1  # points
    sizes = table[f"{name}_error" if has_errors else name].astype(float).abs()
    typical = sizes[sizes.between(0, math.inf, inclusive="neither")].median()
    if pd.isna(typical):
        return 0
    decimals = (1 if has_errors else 2) - math.floor(math.log10(typical))
    return min(max(decimals, 0), 1 if is_elo(name) else 12)


def _heading(table: pd.DataFrame, name: Any) -> str:
    """Our own column names become words. Those that name a row too are users' names."""
    text = words(name)
    if not re.fullmatch("[a-z_]+", text) or (table.iloc[:, 0] == name).any():
        return text
    return text.replace("_", " ").capitalize()
