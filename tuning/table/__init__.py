"""`Table`: rows of results, with the conditions of their measurement, and how to write them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ck_engine import InputError, __version__
from ck_engine.errors import unknown
from tuning.ownership import write_files
from tuning.table.columns import seed_rows
from tuning.table.formats import as_csv, as_html, as_markdown, as_text
from tuning.table.latex import as_latex

SUFFIXES = {".txt": "text", ".csv": "csv", ".md": "markdown", ".tex": "latex"}
SHARES, INTERACTIONS = "shares", "interactions"
_ROWS_IN_A_NOTEBOOK = 60


class Table(pd.DataFrame):
    """A DataFrame whose title, conditions and notes stay with it when it is sorted or sliced.

    `caption` is a sentence that takes the title's place in a paper. If `rising` is set, the rows
    are written by rising or falling Elo, as their plot has them, unless they were put in order.
    `kind` is "shares" or "interactions" for the tables of `shapley`, and otherwise empty.

    >>> table = Table.of([{"family": "gap", "elo": -153.0}], "Removed", game="7x6k4")
    >>> table.sort_values("elo").head(1).conditions["game"]
    '7x6k4'
    """

    _metadata = ["title", "conditions", "notes", "caption", "rising", "kind"]  # noqa: RUF012
    title: str = ""
    conditions: Mapping[str, Any] = {}
    notes: Sequence[str] = ()
    caption: str = ""
    rising: bool | None = None
    kind: str = ""

    @property
    def _constructor(self) -> type["Table"]:
        return Table

    @classmethod
    def of(cls, rows: Any, title: str, notes: Iterable[str] = (), **conditions: Any) -> "Table":
        """`rows` is anything that makes a DataFrame. Conditions that are None are left out."""
        table = cls(rows, copy=True)
        table.title, table.notes = title, list(notes)
        table.conditions = {
            name: value if isinstance(value, int | list) else str(value)
            for name, value in conditions.items()
            if value is not None
        } | {"version": conditions.get("version", __version__)}
        return table

    @classmethod
    def restored(cls, rows: Any, about: Mapping[str, Any]) -> "Table":
        """The table whose `about()` was stored."""
        table = cls.of(rows, about["title"], about["notes"], **about["conditions"])
        table.kind = about.get("kind", "")
        # Before 0.3.0 no kind was stored, but only the tables of `shapley` had these conditions.
        if not table.kind and "games_to_fit_each_seed" in table.conditions:
            table.kind = INTERACTIONS if "families" in table.conditions else SHARES
        return table

    def sort_values(self, *arguments: Any, **options: Any) -> Any:
        table = super().sort_values(*arguments, **options)
        (self if table is None else table).rising = None
        return table

    def records(self) -> list[dict[str, Any]]:
        """The rows as JSON takes them: a figure that is missing is None."""
        return self.astype(object).where(self.notna(), None).to_dict("records")

    def about(self) -> dict[str, Any]:
        """All but the rows, as JSON takes it."""
        about = {"title": self.title, "kind": self.kind} if self.kind else {"title": self.title}
        return about | {"conditions": dict(self.conditions), "notes": list(self.notes)}

    def text(self) -> str:
        return format_table(self)

    def _repr_html_(self) -> str | None:
        is_plain = self.index.nlevels == self.columns.nlevels == 1 and self.columns.is_unique
        if not (self.title and is_plain):
            return super()._repr_html_()
        shown = _with_labels(self.head(_ROWS_IN_A_NOTEBOOK))
        if len(shown) < len(self):
            shown.notes = [f"The first {len(shown)} of {len(self):,} rows.", *self.notes]
        return as_html(shown)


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
    shown = _with_labels(table)
    if name == "csv":
        return as_csv(shown)
    if shown.rising is not None and "elo" in shown and shown.index.is_monotonic_increasing:
        shown = shown.sort_values("elo", ascending=shown.rising)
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


def _with_labels(table: pd.DataFrame | pd.Series) -> Table:
    """An index that means something becomes the first column."""
    frame = table if isinstance(table, Table) else Table(table)
    if frame.index.name is None and is_numeric_dtype(frame.index):
        return frame
    return frame.reset_index(names=frame.index.name or "")
