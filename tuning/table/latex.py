"""A table for a paper, with a caption that says how it was measured."""

import re
from typing import TYPE_CHECKING

import pandas as pd

from ck_engine import __version__
from tuning.table.columns import (
    Column,
    columns_of,
    condition_text,
    rows_of,
    shown_columns,
    stated_conditions,
    words,
)

if TYPE_CHECKING:
    from tuning.table import Table

_ROWS_ON_A_PAGE = 40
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


def as_latex(table: "Table", seeds: pd.DataFrame, name: str) -> str:
    label = "tab:" + ("-".join(re.findall("[a-z0-9]+", name.lower())) or "table")
    opening = words(table.caption or table.meaning() or table.title)
    sentences = [opening and f"{opening.removesuffix('.')}.", *map(words, table.notes)]
    caption = " ".join(filter(None, [*sentences, _conditions_in_words(table)]))
    parts = [
        _latex_table(shown_columns(table), _latex_text(caption).replace(" +- ", r" $\pm$ "), label)
    ]
    if len(seeds):
        caption = rf"These are the results of each seed behind Table~\ref{{{label}}}."
        parts.append(_latex_table(columns_of(seeds), caption, f"{label}-seeds"))
    packages = "booktabs,longtable" if max(len(table), len(seeds)) > _ROWS_ON_A_PAGE else "booktabs"
    return f"% Needs \\usepackage{{{packages}}}\n" + "\n".join(parts)


def _conditions_in_words(table: "Table") -> str:
    stated = stated_conditions(table)
    facts = {name: condition_text(name, value) for name, value in stated.items()}
    if not facts:
        return ""
    text = f"The table was made by ck-tuning {facts.pop('version', __version__)}"
    for name, word in (("source", "for the player"), ("game", "in"), ("limit", "at")):
        text += f" {word} {facts.pop(name)}" if name in facts else ""
    amounts, others = [], []
    for name, value in facts.items():
        noun = name.replace("_", " ")
        if isinstance(stated[name], int) and name != "seed":
            amounts.append(f"{value} {noun}")
        else:
            others.append(f"The {noun} {'were' if noun.endswith('s') else 'was'} {value}.")
    text += f", with {' and '.join(amounts)}." if amounts else "."
    return " ".join([text, *others])


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX_ESCAPES))


def _latex_table(columns: list[Column], caption: str, label: str) -> str:
    def number(text: str) -> str:
        text = text.replace("±", r"\pm").replace(",", "{,}").replace(" to ", "$ to $")
        return f"${text}$" if text else ""

    def alignment(column: Column) -> str:
        if column.is_number:
            return "r"
        is_prose = max(map(len, column.cells), default=0) > _WIDEST_LATEX_COLUMN
        return r"p{0.4\linewidth}" if is_prose else "l"

    layout = "".join(map(alignment, columns))
    headings, *rows = rows_of(columns, _latex_text, number)
    # A series has a line for each of its conditions, so that several fit across a page.
    headings = [
        r"\shortstack[r]{" + text.replace(", ", r"\\") + "}" if ", " in text else text
        for text in headings
    ]
    heading, *lines = (" & ".join(row) + r" \\" for row in (headings, *rows))
    top, titled = [r"\toprule", heading, r"\midrule"], rf"\caption{{{caption}}}\label{{{label}}}"
    if len(lines) > _ROWS_ON_A_PAGE:
        start = [rf"\begin{{longtable}}{{{layout}}}", titled + r" \\", *top, r"\endfirsthead"]
        start, end = [*start, *top, r"\endhead"], [r"\end{longtable}"]
    else:
        start = [r"\begin{table}", r"\centering", titled, rf"\begin{{tabular}}{{{layout}}}", *top]
        end = [r"\end{tabular}", r"\end{table}"]
    return "\n".join([*start, *lines, r"\bottomrule", *end]) + "\n"
