"""A table as text, HTML, CSV or Markdown. In each of them, users' text stays text."""

import csv
import html
import io
import math
import re
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from tuning.table.columns import (
    SEEDS,
    Column,
    columns_of,
    figure_of,
    footnotes,
    is_elo,
    rows_of,
    seed_rows,
    shown_columns,
    wide_key,
    words,
)
from tuning.table.conditions import is_condition

if TYPE_CHECKING:
    from tuning.table import Table

_TEXT_WIDTH = 100


def as_text(table: "Table") -> str:
    columns = _columns_with_seeds(table)
    rows = rows_of(columns, str, lambda number: number.replace("±", "+-"))
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    indent = " " * sum(width + 2 for width in widths[:-1])
    lines = []
    for row in rows:
        cells = zip(row, widths, columns, strict=True)
        padded = [
            text.rjust(width) if column.is_number else text.ljust(width)
            for text, width, column in cells
        ]
        if columns[-1].heading in ("Meaning", "Difference"):
            wrapped = textwrap.wrap(row[-1], max(_TEXT_WIDTH - len(indent), 40))
            padded[-1] = f"\n{indent}".join(wrapped)
        lines.append("  ".join(padded).rstrip())
    above = textwrap.wrap(words(table.title), _TEXT_WIDTH)
    below = [line for note in footnotes(table) for line in textwrap.wrap(note, _TEXT_WIDTH)]
    return "\n".join([*above, *lines, *below])


def as_html(table: "Table") -> str:
    """A fragment of a page, in which users' text stays text."""
    columns = _columns_with_seeds(table)
    lines = ["<table>", f"<caption>{html.escape(table.title)}</caption>"]
    sides = ["right" if column.is_number else "left" for column in columns]
    starts = [
        f'data-heading="{html.escape(column.heading)}" style="text-align: {side}"'
        for column, side in zip(columns, sides, strict=True)
    ]
    for number, row in enumerate(rows_of(columns, html.escape, str)):
        tag = "td" if number else "th"
        cells = (f"<{tag} {start}>{cell}</{tag}>" for cell, start in zip(row, starts, strict=True))
        lines.append(f"<tr>{''.join(cells)}</tr>")
    notes = "<br>".join(map(html.escape, footnotes(table)))
    return "\n".join([*lines, "</table>", f"<p><small>{notes}</small></p>"])


def as_csv(table: "Table") -> str:
    """Conditions are columns, so that any program reads the file and files can be joined."""
    rows = table.drop(columns=SEEDS, errors="ignore").astype(object)
    if len(seeds := seed_rows(table)):
        rows = pd.concat([rows.assign(seed="all"), seeds.astype(object)])
    for name, value in table.conditions.items():
        if name not in rows or (is_condition(name) and name != "seed"):
            rows[name] = " ".join(map(str, value)) if isinstance(value, list) else value

    def cell(name: Any, value: Any) -> Any:
        if not isinstance(value, float):
            return words(value) if isinstance(value, list | tuple) else value
        if math.isnan(value):
            return ""
        return round(value, 2) if is_elo(figure_of(table, name)) else float(f"{value:.6g}")

    return csv_text(rows, (map(cell, rows, row) for row in rows.itertuples(index=False)))


def csv_text(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """Plain CSV with every digit, in which users' text cannot become a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in (header, *rows))
    return text.getvalue()


def as_markdown(table: "Table", seeds: pd.DataFrame) -> str:
    def plain(text: str) -> str:
        """An underscore inside a word is no markup, and is left readable."""
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^[#+-]", r"\\\g<0>", text)

    def grid(columns: list[Column]) -> str:
        heading, *lines = (f"| {' | '.join(row)} |" for row in rows_of(columns, plain, str))
        rule = "|".join("--:" if column.is_number else "---" for column in columns)
        return "\n".join([heading, f"|{rule}|", *lines])

    title = plain(words(table.title))
    blocks = [f"**{title}**"] if title else []
    blocks += [grid(shown_columns(table)), *map(plain, footnotes(table))]
    if len(seeds):
        blocks.append(grid(columns_of(seeds)))
    return "\n\n".join(blocks) + "\n"


def _columns_with_seeds(table: "Table") -> list[Column]:
    if SEEDS not in table or wide_key(table):
        return shown_columns(table)
    lists = (row if isinstance(row, list) else () for row in table[SEEDS])
    elos = [" ".join(f"{elo:+z4.0f}" for elo in row) for row in lists]
    return [*shown_columns(table), Column("Elo by seed", elos, False)]


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    text = words(cell)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
