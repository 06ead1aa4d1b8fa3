"""The manual's examples run, and the public API is what the manual says."""

import doctest
import importlib
import inspect
import pkgutil
import re
import shlex
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import ck_engine
import tuning

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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
        importlib.import_module(it.name)
        for it in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    results = [doctest.testmod(module, globs=names | vars(module)) for module in modules]
    assert (
        sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_in_the_manual(page, ck):
    """Saves blocks that name a file; runs `python` blocks and the `ck` lines of `sh` blocks."""
    text, namespace = page.read_text(), {}
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if file := re.match(r"# ([\w-]+\.\w+)\n", block):
            Path(file[1]).write_text(block)
        elif language == "python":
            exec(block, namespace)
        elif language == "sh":
            for line in re.findall(r"^ck (.*)", block, re.MULTILINE):
                result = ck(*shlex.split(line, comments=True))
                assert result.status == 0, result.err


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
        assert not re.search(r"(from|import) (ck_engine|tuning)\.", path.read_text()), path
