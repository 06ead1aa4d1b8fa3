import subprocess
import sys
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
import tiny_kernel
from support import random_positions, random_weights

from ck_engine import Game, Limit, Searcher
from ck_engine.search import compile_for
from ck_engine.search.compiler import builds, jit


@pytest.fixture
def new_process(monkeypatch, capsys):
    """Calls the tiny kernel as a new process would. Returns what that says."""

    def call(cache):
        monkeypatch.setattr(builds, "cache_folder", lambda: cache)
        monkeypatch.setattr(tiny_kernel.total, "program", builds.Program("tiny_kernel"))
        builds._say.cache_clear()
        assert tiny_kernel.total(np.arange(5)) == 10
        return capsys.readouterr().err

    return call


@pytest.mark.slow
def test_damaged_files_are_compiled_again(new_process, tmp_path):
    assert new_process(tmp_path).startswith("Compiling")
    assert new_process(tmp_path) == ""
    files = [*tmp_path.glob("*.bc"), *tmp_path.glob("*.o")]
    assert len(files) == 2
    for file in files:
        file.write_bytes(file.read_bytes()[:100])
    assert new_process(tmp_path).startswith("Compiling")
    assert new_process(tmp_path) == ""
    with pytest.raises(TypeError, match="float64"):
        tiny_kernel.total(np.arange(5.0))


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_is_named(new_process, tmp_path):
    (tmp_path / "file").touch()
    said = new_process(tmp_path / "file" / "cache")
    assert str(tmp_path / "file" / "cache") in said
    assert "NUMBA_CACHE_DIR" in said


def test_compiling_can_be_stopped(monkeypatch, tmp_path):
    monkeypatch.setattr(builds, "cache_folder", lambda: tmp_path)
    stop = threading.Event()
    threading.Timer(0.1, stop.set).start()
    with pytest.raises(CancelledError):
        builds.Program(*jit.SEARCH.modules).build(stop=stop)
    assert not list(tmp_path.glob("*.bc"))


@pytest.mark.slow
@pytest.mark.parametrize("game", ["7x6k4", "8x7-2c2", "9x7k5-nogravity"])
def test_a_boards_own_build_searches_as_the_general_one_does(game, monkeypatch):
    searcher, positions = Searcher(game, random_weights(game)), random_positions(game, 30)
    compile_for(Game.parse(game))
    own = [searcher.search(position, Limit(depth=5)).iterations for position in positions]
    monkeypatch.setitem(jit.SEARCH._builds, game, jit.SEARCH.build())
    assert [searcher.search(position, Limit(depth=5)).iterations for position in positions] == own


def test_a_search_on_the_clock_never_compiles(monkeypatch):
    searcher, asked = Searcher("11x5k4"), []
    monkeypatch.setattr(jit, "_SECONDS_TO_EARN_A_BUILD", -1)
    monkeypatch.setattr(jit, "build_for", lambda *arguments: asked.append(arguments))
    searcher.search("", Limit(depth=2, time=5))
    searcher.search("", Limit(depth=2), stop=threading.Event())
    assert not asked
    searcher.search("", Limit(depth=2))
    assert asked


def test_a_second_process_loads_the_cached_kernel():
    jit.SEARCH.build()
    script = "from ck_engine import *; print(Searcher('connect4').search('4455', Limit(4)).score)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("win in 3\n", "")
