import csv
import io

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from ck_engine import InputError, __version__
from tuning import format_table, write_table
from tuning.table import Table

AWKWARD = "=a|b_ *c* <i>$d$ \\input{e} 5% [f](g) `h` &amp; \x1b[2J\nnext"


@pytest.fixture
def table():
    rows = {
        "family": ["odd_even", AWKWARD],
        "elo": [-152.96321, -0.2],
        "elo_error": [31.7, 12.2],
        "games": [6000, 6000],
        "seeds": [[-150.0, -155.9], [4.0, -4.4]],
    }
    return Table.of(rows, "Removed", ["A note."], game="7x6k4", seeds=[7, 8])


@pytest.mark.parametrize("format", ["text", "csv", "markdown", "latex"])
def test_every_format_has_the_conditions_and_each_seed(table, format):
    text = format_table(table, format, seeds=True)
    assert all(part in text for part in ("7x6k4", __version__, "-150"))
    assert "152.963" not in text
    assert "\x1b" not in text


@pytest.mark.parametrize("format", ["markdown", "latex"])
def test_the_table_of_seeds_comes_only_on_request(table, format):
    assert "-150" not in format_table(table, format)


def test_latex_has_a_label_and_a_caption_in_sentences(table):
    table = Table.of(table, table.title, table.notes, **table.conditions, games=2000)
    table.caption = "It lacks a family."
    assert (
        rf"\caption{{It lacks a family. A note. The table was made by ck-tuning {__version__} in "
        r"7x6k4, with 2,000 games. The seeds were 7, 8.}\label{tab:removed}"
    ) in format_table(table, "latex")
    assert r"\label{tab:my-table}" in write_table(table, "My_table.tex").read_text()


def test_digits_follow_the_errors(table):
    assert "-153 +- 32  6,000" in format_table(table)
    assert "-153.0 +- 3.2" in format_table(table.assign(elo_error=table.elo_error / 10))
    assert "518.5" in format_table(pd.DataFrame({"points": [518.5, 481.0]}))


def test_csv_has_a_row_for_each_seed_and_no_formula(table):
    rows = list(csv.DictReader(io.StringIO(format_table(table, "csv"))))
    assert [
        (row["seed"], row["elo"], row["games"]) for row in rows if row["family"] == "odd_even"
    ] == [
        ("all", "-152.96", "6000"),
        ("7", "-150.0", ""),
        ("8", "-155.9", ""),
    ]
    assert rows[1]["family"].startswith("'=a|b")


def test_markdown_shows_text_as_it_was_written(table):
    tokens = MarkdownIt().enable("table").parse(format_table(table, "markdown"))
    cells = [token.children for token in tokens if token.content.startswith("=a")]
    assert {(part.type, part.content) for cell in cells for part in cell} == {
        ("text", AWKWARD.replace("\x1b", " ").replace("\n", " "))
    }


def test_latex_escapes_text_and_breaks_long_tables(table):
    text = write_table(table, "table.TEX").read_text(encoding="utf-8")
    assert r"odd\_even & $-153 \pm 32$ & $6{,}000$ \\" in text
    assert r"\$d\$ \textbackslash{}input\{e\} 5\%" in text
    assert "longtable" not in text
    assert r"\begin{longtable}" in format_table(pd.concat([table] * 30), "latex")


def test_a_table_keeps_its_title_conditions_and_notes(table):
    part = table.sort_values("elo")[["family", "elo"]].head(1).assign(games=None)
    assert part.about() == table.about()
    assert (part.title, part.conditions["game"], part.notes) == ("Removed", "7x6k4", ["A note."])
    assert part.records() == [{"family": "odd_even", "elo": -152.96321, "games": None}]


def test_a_notebook_shows_rounded_figures_and_no_markup(table):
    page = table._repr_html_()
    assert all(part in page for part in ("Removed", "-153 ± 32", "7x6k4", "A note.", "&lt;i&gt;"))
    assert "<i>" not in page
    assert "The first 60 of 200 rows" in table.iloc[[0, 1] * 100]._repr_html_()
    assert "odd_even" in table.set_index(["family", "games"])._repr_html_()


def test_an_index_of_names_is_a_column():
    matrix = pd.DataFrame([[1.0, 0.25], [0.25, 1.0]], ["a_b", "c"], ["a_b", "c"])
    assert format_table(matrix, "csv") == ",a_b,c\na_b,1.0,0.25\nc,0.25,1.0\n"
    assert format_table(matrix).split()[:3] == ["a_b", "c", "a_b"]


def test_a_series_is_a_table_of_one_column():
    shares = pd.Series({"span": 0.75, "tail": 0.25}, name="importance")
    assert format_table(shares, "csv") == ",importance\nspan,0.75\ntail,0.25\n"


def test_unknown_formats_are_refused(table):
    with pytest.raises(InputError, match="must end in"):
        write_table(table, "table.xlsx")
    with pytest.raises(InputError, match="latex"):
        format_table(table, "latx")
