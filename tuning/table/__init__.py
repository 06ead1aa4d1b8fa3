"""`Table`: rows of results, with the conditions of their measurement, and how to write them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_integer_dtype

from ck_engine import InputError, __version__
from ck_engine.errors import unknown
from tuning.ownership import write_files
from tuning.table.columns import seed_rows
from tuning.table.conditions import MEASURES, Measure, is_condition
from tuning.table.formats import as_csv, as_html, as_markdown, as_text
from tuning.table.latex import as_latex

SUFFIXES = {".txt": "text", ".csv": "csv", ".md": "markdown", ".tex": "latex"}
_ROWS_IN_A_NOTEBOOK = 60


class Table(pd.DataFrame):
    """A DataFrame of results. Its conditions are columns, so that pandas keeps them with the rows.

    The `title` follows from the column `measure` unless it is set. A `caption` takes the place of
    the title, and of the `meaning`, in a paper. `conditions` has those that all rows share.

    >>> table = Table.of([{"family": "gap", "elo": -153.0}], "Removed", game="7x6k4")
    >>> pd.concat([table, table.assign(game="8x7k4")]).tail(1).conditions["game"]
    '8x7k4'
    """

    _metadata = ["_title", "caption", "notes", "_shared", "_is_sorted"]  # noqa: RUF012
    _title = caption = ""
    notes: Sequence[str] = ()
    _shared: Mapping[str, Any] = {}  # conditions of every row, whose columns may have been left out
    _is_sorted = False

    @property
    def _constructor(self) -> type["Table"]:
        return Table

    def __finalize__(self, other: Any, method: str | None = None, **options: Any) -> "Table":
        super().__finalize__(other, method, **options)
        if isinstance(other, Table):
            self._shared = other.conditions
        elif parts := [part for part in joined_parts(other) if isinstance(part, Table)]:
            self._title = "; ".join(_distinct(part._title for part in parts))
            self.caption = " ".join(_distinct(part.caption for part in parts))
            self.notes = _distinct(note for part in parts for note in part.notes)
            every = [part.conditions.items() for part in parts]
            self._shared = dict(item for item in every[0] if all(item in own for own in every))
        return self

    @classmethod
    def of(cls, rows: Any, title: str, notes: Iterable[str] = (), **conditions: Any) -> "Table":
        """`rows` is anything that makes a DataFrame. Conditions that are None are left out."""
        given = {
            name: value if isinstance(value, int | list) else str(value)
            for name, value in conditions.items()
            if value is not None
        } | {"version": conditions.get("version", __version__)}
        first_seed = {"seed": conditions["seeds"][0]} if given.get("seeds") else {}
        frame = pd.DataFrame(rows, copy=True)
        added = {
            name: value
            for name, value in (first_seed | given).items()
            if is_condition(name) and name not in frame
        }
        table = cls(pd.concat([frame, pd.DataFrame(added, frame.index)], axis=1))
        table.title, table.notes, table._shared = title, list(notes), given
        return table

    @classmethod
    def restored(cls, rows: Any, about: Mapping[str, Any]) -> "Table":
        """The table whose `about()` was stored. Before 0.3.0 only its title told its measure."""
        title = about["title"]
        fitting = (name for name, measure in MEASURES.items() if title.startswith(measure.title))
        conditions = {"measure": max(fitting, key=len, default=title)} | about["conditions"]
        return cls.of(rows, title, about["notes"], **conditions)

    @property
    def conditions(self) -> dict[str, Any]:
        shared = dict(self._shared)
        if not (self.columns.is_unique and (shared or "measure" in self)):
            return shared
        for name in filter(is_condition, self.columns):
            values = set(self[name].tolist())
            if len(values) == 1 and pd.notna(value := values.pop()):
                shared[name] = value
            elif len(self):
                shared.pop(name, None)
        if "seeds" in shared:
            shared.pop("seed", None)
        return shared

    @property
    def title(self) -> str:
        return self._title or "; ".join(measure.title for measure in self.measures())

    @title.setter
    def title(self, text: str) -> None:
        self._title = text

    def meaning(self) -> str:
        """What the rows measure. Of several measures, each is named."""
        known = [(name, one.caption) for name, one in MEASURES.items() if one in self.measures()]
        return " ".join(f"{name.capitalize()}: " * (len(known) > 1) + text for name, text in known)

    def measures(self) -> list[Measure]:
        names = self["measure"].dropna() if "measure" in self else [self._shared.get("measure")]
        return [MEASURES.get(name, Measure(str(name))) for name in _distinct(names)]

    def sort_values(self, *arguments: Any, **options: Any) -> Any:
        table = super().sort_values(*arguments, **options)
        (self if table is None else table)._is_sorted = True
        return table

    def in_order(self) -> "Table":
        """Families by their mean Elo, the most telling first, unless the rows were sorted."""
        is_rising = next((measure.is_rising for measure in self.measures()), None)
        if self._is_sorted or is_rising is None or not {"family", "elo"} <= set(self.columns):
            return self
        means = self.groupby("family").elo.transform("mean").to_numpy()
        return self.iloc[(means if is_rising else -means).argsort(kind="stable")]

    def records(self) -> list[dict[str, Any]]:
        """The rows as JSON takes them: a figure that is missing is None."""
        return self.astype(object).where(self.notna(), None).to_dict("records")

    def about(self) -> dict[str, Any]:
        """All but the rows, as JSON takes it."""
        return {"title": self.title, "conditions": self.conditions, "notes": list(self.notes)}

    def text(self) -> str:
        return format_table(self)

    def _repr_html_(self) -> str | None:
        if not (self.title and self.columns.nlevels == 1 and self.columns.is_unique):
            return super()._repr_html_()
        shown = tidy(self).in_order().head(_ROWS_IN_A_NOTEBOOK)
        if len(shown) < len(self):
            shown.notes = [f"The first {len(shown)} of {len(self):,} rows.", *self.notes]
        return as_html(shown)


def joined_parts(other: Any) -> Sequence[Any]:
    """The frames of a `concat`, from what pandas 2 or 3 hands to `__finalize__`."""
    if isinstance(other, pd.DataFrame | pd.Series):
        return ()
    return getattr(other, "input_objs", None) or getattr(other, "objs", ())


def tidy(given: pd.DataFrame | pd.Series | Mapping[Any, pd.DataFrame]) -> Table:
    """Whatever pandas has made of tables, as plain rows. An index that means something is kept."""
    if isinstance(given, Mapping):
        parts = [tidy(part).assign(source=str(label)) for label, part in given.items()]
        return tidy(pd.concat(parts))
    table = given.copy() if isinstance(given, Table) else Table(given).copy()
    if table.columns.nlevels > 1:
        table.columns = [", ".join(map(str, names)).strip(", ") for names in table.columns]
    for level, name in reversed(list(enumerate(table.index.names))):
        labels = table.index.get_level_values(level)
        is_row_number = name is None and level == table.index.nlevels - 1
        name = name or ("" if is_row_number else f"group {level + 1}")
        if name not in table and not (is_row_number and is_integer_dtype(labels)):
            table.insert(0, name, labels)
    # `reset_index` turns the old row numbers into a column.
    numbers = table.select_dtypes("integer").filter(regex=r"^(index|level_\d)$").columns
    return table.drop(columns=numbers if table.conditions else []).reset_index(drop=True)


def format_table(
    table: pd.DataFrame | pd.Series,
    format: str = "text",
    *,
    seeds: bool = False,
    label: str | None = None,
) -> str:
    """A table as `text`, `csv`, `markdown` or `latex`, with its conditions and sensible digits.

    With `seeds`, Markdown and LaTeX get a second table, of each seed's Elo. LaTeX's label is `tab:`
    and the words of `label`, or else of the title.

    >>> table = pd.DataFrame({"family": ["gap"], "elo": [-152.96], "elo_error": [31.7]})
    >>> print(format_table(table, "markdown"), end="")
    | Family | Elo |
    |---|--:|
    | gap | -153 ± 32 |
    """
    if (name := format.strip().lower()) not in SUFFIXES.values():
        raise unknown("table format", format, SUFFIXES.values())
    shown = tidy(table)
    if name == "csv":
        return as_csv(shown)
    shown = shown.in_order()
    if name == "text":
        return as_text(shown)
    by_seed = seed_rows(shown) if seeds else pd.DataFrame()
    if name == "markdown":
        return as_markdown(shown, by_seed)
    return as_latex(shown, by_seed, label or shown.title)


def write_table(
    table: pd.DataFrame | pd.Series, path: str | Path, *, seeds: bool = False, force: bool = False
) -> Path:
    """Write a table in the format that the file's name ends in: .csv, .md, .tex or .txt.

    `seeds` is as in `format_table`, and the file's name gives LaTeX's label. A file that was
    edited, or that the toolkit did not write, is replaced only with `force`.

    >>> write_table(pd.DataFrame({"family": ["gap"], "elo": [-153.0]}), "ablation.tex").name
    'ablation.tex'
    """
    path = Path(path)
    write_files({path: format_table(table, format_of(path), seeds=seeds, label=path.stem)}, force)
    return path


def format_of(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a table's name must end in .csv, .md, .tex or .txt")
    return SUFFIXES[path.suffix.lower()]


def _distinct(texts: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(filter(None, texts)))
