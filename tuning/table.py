"""Tables as text, CSV, Markdown, LaTeX and HTML, with the conditions of their measurement.

Column names decide how figures are shown: `x_error` is half the 95% interval of `x`, `x_low` and
`x_high` are its ends, and `seeds` holds a list with each seed's Elo.
"""

import csv
import html
import io
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

from ck_engine import InputError, __version__
from ck_engine.errors import unknown
from ck_engine.text import write_text

SUFFIXES = {".txt": "text", ".csv": "csv", ".md": "markdown", ".tex": "latex"}
SEEDS = "seeds"
_TEXT_WIDTH = 100
_ROWS_ON_A_PAGE = 40
_ROWS_IN_A_NOTEBOOK = 60
_WIDEST_LATEX_COLUMN = 45
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # or they would join a row's \\
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


class Table(pd.DataFrame):
    """A DataFrame whose title, conditions and notes stay with it when it is sorted or sliced.

    `caption` is a sentence that takes the title's place in a paper. If `rising` is set, the rows
    are written by rising or falling Elo, as their plot has them, unless they were put in order.

    >>> table = Table.of([{"family": "gap", "elo": -153.0}], "Removed", game="7x6k4")
    >>> table.sort_values("elo").head(1).conditions["game"]
    '7x6k4'
    """

    _metadata = ["title", "conditions", "notes", "caption", "rising"]  # noqa: RUF012
    title: str = ""
    conditions: Mapping[str, Any] = {}
    notes: Sequence[str] = ()
    caption: str = ""
    rising: bool | None = None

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

    def sort_values(self, *arguments: Any, **options: Any) -> Any:
        table = super().sort_values(*arguments, **options)
        (self if table is None else table).rising = None
        return table

    def records(self) -> list[dict[str, Any]]:
        """The rows as JSON takes them: a figure that is missing is None."""
        return self.astype(object).where(self.notna(), None).to_dict("records")

    def about(self) -> dict[str, Any]:
        """All but the rows, as JSON takes it."""
        return {"title": self.title, "conditions": dict(self.conditions), "notes": list(self.notes)}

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
        return _as_csv(shown)
    if shown.rising is not None and "elo" in shown and shown.index.is_monotonic_increasing:
        shown = shown.sort_values("elo", ascending=shown.rising)
    if name == "text":
        return _as_text(shown)
    by_seed = seed_rows(shown) if seeds else pd.DataFrame()
    if name == "markdown":
        return _as_markdown(shown, by_seed)
    return _as_latex(shown, by_seed, label or shown.title)


def write_table(table: pd.DataFrame | pd.Series, path: str | Path, *, seeds: bool = False) -> Path:
    """Write a table in the format that the file's name ends in: .csv, .md, .tex or .txt.

    `seeds` is as in `format_table`, and the file's name gives LaTeX's label.

    >>> write_table(pd.DataFrame({"family": ["gap"], "elo": [-153.0]}), "ablation.tex").name
    'ablation.tex'
    """
    path = Path(path)
    write_text(path, format_table(table, format_of(path), seeds=seeds, label=path.stem))
    return path


def format_of(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a table's name must end in .csv, .md, .tex or .txt")
    return SUFFIXES[path.suffix.lower()]


def csv_text(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """Plain CSV with every digit, in which users' text cannot become a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in (header, *rows))
    return text.getvalue()


class Column(NamedTuple):
    """A column as people read it."""

    heading: str
    cells: list[str]
    is_number: bool


def columns_of(table: pd.DataFrame) -> list[Column]:
    """Figures joined with their errors, and rounded to what those errors support."""
    columns = []
    for name, values in table.items():
        if name == SEEDS or _figure_of(table, name) != name:
            continue
        if is_numeric_dtype(values) and not is_bool_dtype(values):
            columns += _number_columns(table, name)
        else:
            columns.append(Column(_heading(table, name), list(map(_words, values)), False))
    return [column for column in columns if any(column.cells) or not column.cells]


def footnotes(table: Table) -> list[str]:
    """The conditions as one sentence, and then the notes."""
    conditions = "; ".join(
        f"{name.replace('_', ' ')}: {_condition(name, value)}"
        for name, value in table.conditions.items()
    )
    sentences = [f"{conditions[0].upper()}{conditions[1:]}."] if conditions else []
    return sentences + [_words(note) for note in table.notes]


def seed_rows(table: Table) -> pd.DataFrame:
    """A row for each seed of each row, under that row's label. Empty if there are no seeds."""
    if SEEDS not in table:
        return pd.DataFrame()
    label, numbers = table.columns[0], table.conditions.get(SEEDS)
    rows = [
        {label: name, "seed": str(seed), "elo": float(elo)}
        for name, elos in zip(table[label], table[SEEDS], strict=True)
        for seed, elo in zip(numbers or range(len(elos)), elos, strict=False)
    ]
    return pd.DataFrame(rows)


def _condition(name: str, value: Any) -> str:
    return f"{value:,}" if isinstance(value, int) and name != "seed" else _words(value)


def _with_labels(table: pd.DataFrame | pd.Series) -> Table:
    """An index that means something becomes the first column."""
    frame = table if isinstance(table, Table) else Table(table)
    if frame.index.name is None and is_numeric_dtype(frame.index):
        return frame
    return frame.reset_index(names=frame.index.name or "")


def _figure_of(table: pd.DataFrame, name: Any) -> Any:
    """The column that an error or a bound belongs to. Any other belongs to itself."""
    figure, _, part = str(name).rpartition("_")
    return figure if part in ("error", "low", "high") and figure in table else name


def _number_columns(table: pd.DataFrame, name: Any) -> list[Column]:
    sign = "+" if _is_elo(name) else ""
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
    return min(max(decimals, 0), 1 if _is_elo(name) else 12)


def _is_elo(name: Any) -> bool:
    return name in ("elo", "nelo")


def _heading(table: pd.DataFrame, name: Any) -> str:
    """Our own column names become words. Those that name a row too are users' names."""
    text = _words(name)
    if not re.fullmatch("[a-z_]+", text) or (table.iloc[:, 0] == name).any():
        return text
    return text.replace("_", " ").capitalize()


def _words(value: Any) -> str:
    """One line, with nothing in it that a terminal would obey."""
    if isinstance(value, list | tuple):
        return ", ".join(map(_words, value))
    if value is None or value is pd.NA or value != value:
        return ""
    return "".join(letter if letter.isprintable() else " " for letter in str(value)).strip()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    text = _words(cell)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _rows(
    columns: Sequence[Column], words: Callable[[str], str], number: Callable[[str], str]
) -> list[list[str]]:
    """The headings, and then the cells, with words and numbers each written their own way."""
    shown = (
        [words(heading), *map(number if is_number else words, cells)]
        for heading, cells, is_number in columns
    )
    return [list(row) for row in zip(*shown, strict=True)]


def _columns_with_seeds(table: Table) -> list[Column]:
    if SEEDS not in table:
        return columns_of(table)
    elos = [" ".join(f"{elo:+z4.0f}" for elo in row) for row in table[SEEDS]]
    return [*columns_of(table), Column("Elo by seed", elos, False)]


def as_html(table: Table) -> str:
    """A fragment of a page, in which users' text stays text."""
    columns = _columns_with_seeds(table)
    sides = ["right" if column.is_number else "left" for column in columns]
    lines = ["<table>", f"<caption>{html.escape(table.title)}</caption>"]
    for number, row in enumerate(_rows(columns, html.escape, str)):
        tag = "td" if number else "th"
        cells = (
            f'<{tag} style="text-align: {side}">{cell}</{tag}>'
            for cell, side in zip(row, sides, strict=True)
        )
        lines.append(f"<tr>{''.join(cells)}</tr>")
    notes = "<br>".join(map(html.escape, footnotes(table)))
    return "\n".join([*lines, "</table>", f"<p><small>{notes}</small></p>"])


def _as_text(table: Table) -> str:
    columns = _columns_with_seeds(table)
    rows = _rows(columns, str, lambda number: number.replace("±", "+-"))
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    indent = " " * sum(width + 2 for width in widths[:-1])
    lines = []
    for row in rows:
        cells = zip(row, widths, columns, strict=True)
        padded = [
            text.rjust(width) if column.is_number else text.ljust(width)
            for text, width, column in cells
        ]
        if columns[-1].heading == "Meaning":
            wrapped = textwrap.wrap(row[-1], max(_TEXT_WIDTH - len(indent), 40))
            padded[-1] = f"\n{indent}".join(wrapped)
        lines.append("  ".join(padded).rstrip())
    above = textwrap.wrap(_words(table.title), _TEXT_WIDTH)
    below = [line for note in footnotes(table) for line in textwrap.wrap(note, _TEXT_WIDTH)]
    return "\n".join([*above, *lines, *below])


def _as_csv(table: Table) -> str:
    """Conditions are columns, so that any program reads the file and files can be joined."""
    rows = table.drop(columns=SEEDS, errors="ignore").astype(object)
    if len(seeds := seed_rows(table)):
        rows = pd.concat([rows.assign(seed="all"), seeds.astype(object)])
    for name, value in table.conditions.items():
        if name not in rows:
            rows[name] = " ".join(map(str, value)) if isinstance(value, list) else value

    def cell(name: Any, value: Any) -> Any:
        if not isinstance(value, float):
            return _words(value) if isinstance(value, list | tuple) else value
        if math.isnan(value):
            return ""
        return round(value, 2) if _is_elo(_figure_of(table, name)) else float(f"{value:.6g}")

    return csv_text(rows, (map(cell, rows, row) for row in rows.itertuples(index=False)))


def _as_markdown(table: Table, seeds: pd.DataFrame) -> str:
    def plain(text: str) -> str:
        """An underscore inside a word is no markup, and is left readable."""
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^[#+-]", r"\\\g<0>", text)

    def grid(part: pd.DataFrame) -> str:
        columns = columns_of(part)
        heading, *lines = (f"| {' | '.join(row)} |" for row in _rows(columns, plain, str))
        rule = "|".join("--:" if column.is_number else "---" for column in columns)
        return "\n".join([heading, f"|{rule}|", *lines])

    title = plain(_words(table.title))
    blocks = [f"**{title}**"] if title else []
    blocks += [grid(table), *map(plain, footnotes(table))]
    if len(seeds):
        blocks.append(grid(seeds))
    return "\n\n".join(blocks) + "\n"


def _as_latex(table: Table, seeds: pd.DataFrame, name: str) -> str:
    label = "tab:" + ("-".join(re.findall("[a-z0-9]+", name.lower())) or "table")
    opening = _words(table.caption or table.title)
    sentences = [opening and f"{opening.removesuffix('.')}.", *map(_words, table.notes)]
    caption = " ".join(filter(None, [*sentences, _conditions_in_words(table)]))
    parts = [_latex_table(table, _latex_text(caption).replace(" +- ", r" $\pm$ "), label)]
    if len(seeds):
        caption = rf"These are the results of each seed behind Table~\ref{{{label}}}."
        parts.append(_latex_table(seeds, caption, f"{label}-seeds"))
    packages = "booktabs,longtable" if max(len(table), len(seeds)) > _ROWS_ON_A_PAGE else "booktabs"
    return f"% Needs \\usepackage{{{packages}}}\n" + "\n".join(parts)


def _conditions_in_words(table: Table) -> str:
    facts = {name: _condition(name, value) for name, value in table.conditions.items()}
    if not facts:
        return ""
    text = f"The table was made by ck-tuning {facts.pop('version', __version__)}"
    for name, word in (("source", "for"), ("game", "in"), ("limit", "at")):
        text += f" {word} {facts.pop(name)}" if name in facts else ""
    amounts, others = [], []
    for name, value in facts.items():
        noun = name.replace("_", " ")
        if isinstance(table.conditions[name], int) and name != "seed":
            amounts.append(f"{value} {noun}")
        else:
            others.append(f"The {noun} {'were' if noun.endswith('s') else 'was'} {value}.")
    text += f", with {' and '.join(amounts)}." if amounts else "."
    return " ".join([text, *others])


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX_ESCAPES))


def _latex_table(table: pd.DataFrame, caption: str, label: str) -> str:
    def number(text: str) -> str:
        text = text.replace("±", r"\pm").replace(",", "{,}").replace(" to ", "$ to $")
        return f"${text}$" if text else ""

    def alignment(column: Column) -> str:
        if column.is_number:
            return "r"
        is_prose = max(map(len, column.cells), default=0) > _WIDEST_LATEX_COLUMN
        return r"p{0.4\linewidth}" if is_prose else "l"

    columns = columns_of(table)
    layout = "".join(map(alignment, columns))
    heading, *lines = (" & ".join(row) + r" \\" for row in _rows(columns, _latex_text, number))
    top, titled = [r"\toprule", heading, r"\midrule"], rf"\caption{{{caption}}}\label{{{label}}}"
    if len(lines) > _ROWS_ON_A_PAGE:
        start = [rf"\begin{{longtable}}{{{layout}}}", titled + r" \\", *top, r"\endfirsthead"]
        start, end = [*start, *top, r"\endhead"], [r"\end{longtable}"]
    else:
        start = [r"\begin{table}", r"\centering", titled, rf"\begin{{tabular}}{{{layout}}}", *top]
        end = [r"\end{tabular}", r"\end{table}"]
    return "\n".join([*start, *lines, r"\bottomrule", *end]) + "\n"
