import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

import tuning
from tuning.cli.main import run

matplotlib.use("agg")
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

PROGRESS = re.compile(r"Compiling|(?!error)[^:]+: ([0-9]+ s$|[0-9,]+/[0-9,]+ )")


class Output(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """The `ck` command, run in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        self._capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Output(status, *self._capsys.readouterr())

    def json(self, *arguments):
        result = self(*arguments, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    def refuses(self, *arguments):
        """The one line that bad input gets."""
        result = self(*arguments)
        assert (result.status, result.out) == (2, "")
        (line,) = [line for line in result.err.splitlines() if not PROGRESS.match(line)]
        return line


@pytest.fixture
def ck(capsys):
    return Command(capsys)


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def samples():
    """Puts files like those that users bring into the test's folder."""
    shutil.copytree(Path(__file__).parent / "fixtures" / "users", ".", dirs_exist_ok=True)


@pytest.fixture
def ground_truth():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside ground truth is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    study = tuning.Study(games=2000, confirmation_games=400)
    return tuning.tune(study, tmp_path_factory.mktemp("runs") / "small")
