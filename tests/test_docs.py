"""The manual's examples run, and the public API is what the manual says."""

import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
import shlex
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import ck_engine
import tuning

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These pages give budgets that are worth running. The tests cut them down to these.
GUIDES = {"tutorial.md", "recipes.md"}
# These make data that ships in the package, or drive the search and a protocol from within.
KNOW_THE_INSIDE = {"opening_table", "kaggle_corrections", "ordering", "techniques", "gomoku"}
CHEAP = {"--games": "100", "--pairs": "10", "--seeds": "2", "--minutes": "0.05"}
CHEAP_RETUNING = "--retune --repeats 2 --games 100 --pairs 10"
PUBLIC = {
    ck_engine: "Family FeatureArray FeatureSet Game InputError Limit Move Position Score "
    "SearchResult Searcher Solution Solver Switches View Weights family features perft weights_for",
    tuning: "Accuracy Analysis BudgetSpent Estimate Examples Heuristic Match Mistakes Objective "
    "Pentanomial Race Review Run Shares Sprt Stopped Study Tournament Trinomial ablate "
    "ablate_searcher accuracy "
    "analyze correlations examples export_weights find_mistakes format_table play play_match "
    "play_tournament plots race read_positions review_games shapley simplify step_through "
    "sweep transfer tune weight_table write_report write_table ",
}


@pytest.mark.parametrize("package", PUBLIC, ids=lambda package: package.__name__)
def test_the_public_names(package):
    assert package.__all__ == dir(package) == PUBLIC[package].split()
    manual = (ROOT / "docs" / "api.md").read_text()
    for name in package.__all__:
        assert f"`{name}" in manual
        assert ">>>" in inspect.getdoc(getattr(package, name))


@pytest.mark.parametrize("package", PUBLIC, ids=lambda package: package.__name__)
@pytest.mark.slow
def test_docstring_examples(package):
    names = {name: getattr(source, name) for source in PUBLIC for name in source.__all__}
    modules = [
        importlib.import_module(module.name)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    results = [doctest.testmod(module, globs=names | vars(module)) for module in modules]
    assert (
        sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)
    )


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def cheapened(line):
    for option, value in CHEAP.items():
        line = re.sub(rf"{option} \S+", f"{option} {value}", line)
    return line.replace("--retune", CHEAP_RETUNING)


def shorten_studies(monkeypatch, most_games):
    tune = tuning.tune

    def short(study, *arguments, **options):
        games = min(study.confirmation_games, 20)
        budget = {} if study.minutes else {"games": min(study.games, most_games)}
        return tune(study.replace(confirmation_games=games, **budget), *arguments, **options)

    monkeypatch.setattr(tuning, "tune", short)
    monkeypatch.setattr("tuning.study.minutes._OVERRUN_SECONDS", 1e9)  # however busy the machine


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists()


def test_recipes_are_under_20_lines():
    assert max(block.count("\n") for _, block in blocks(ROOT / "docs" / "recipes.md")) < 20


def test_the_glossary_is_up_to_date():
    for path, text in runpy.run_path(ROOT / "docs" / "generate.py")["glossary_files"]().items():
        assert path.read_text("utf-8") == text, "run `python docs/generate.py`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_in_the_manual(page, ck, monkeypatch):
    """Saves blocks that name a file; runs `python` blocks and the `ck` lines of `sh` blocks.

    A block that begins with `$ ck` also holds the command's output, in which ... is any text.
    """
    namespace, is_guide = {}, page.name in GUIDES
    shorten_studies(monkeypatch, most_games=200 if is_guide else 2000)
    for language, block in blocks(page):
        if file := re.match(r"# ([\w-]+\.\w+)\n", block):
            Path(file[1]).write_text(block)
        elif language == "python":
            exec(block, namespace)
        elif language == "sh":
            for line in re.findall(r"^ck (.*)", block, re.MULTILINE):
                result = ck(*shlex.split(cheapened(line) if is_guide else line, comments=True))
                assert result.status == 0, result.err
        elif block.startswith("$ ck "):
            line, shown = block.removeprefix("$ ck ").split("\n", 1)
            printed = ck(*shlex.split(line)).out
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.slow
def test_the_readme_shows_what_ck_tune_prints(ck):
    """Rounding sends a study down another path on another processor, so Elo may differ by luck."""
    (shown,) = [block for language, block in blocks(ROOT / "README.md") if language == "text"]
    printed, elo = ck("tune").out, re.compile(r"[+-]\d+\.\d")
    assert elo.sub("ELO", printed) == elo.sub("ELO", shown)
    figures = [np.array(elo.findall(text), float).reshape(-1, 3) for text in (shown, printed)]
    for (value, low, high), (measured, _, _) in zip(*figures, strict=True):
        assert measured == pytest.approx(value, abs=high - low)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem
)
@pytest.mark.slow
def test_notebooks(path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    assert any(cell.get("outputs") for cell in notebook.cells)
    monkeypatch.setenv("CK_QUICK", "1")
    NotebookClient(notebook, timeout=300).execute()


def test_notebooks_and_experiments_use_only_the_public_api():
    for path in [*(ROOT / "notebooks").glob("*.ipynb"), *(ROOT / "experiments").glob("*.py")]:
        if path.stem not in KNOW_THE_INSIDE:
            assert not re.search(r"(from|import) (ck_engine|tuning)\.", path.read_text()), path
