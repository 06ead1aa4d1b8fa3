"""Real processes that are killed, and a real cluster on the loopback interface."""

import itertools
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from mocks import wait_until
from simulated import study_run
from support import CK

from ck_engine import InputError
from tuning import Run, Study, play_match
from tuning.arena import pools
from tuning.arena.arena import Arena
from tuning.journal.run import RunJournal
from tuning.optimizers import OPTIMIZERS

pytestmark = pytest.mark.slow
STUDY = Study(
    game="6x5k4",
    depth=2,
    games=1200,
    confirmation_games=40,
    feature_files=[Path(__file__).parents[1] / "fixtures" / "edges.py"],
)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(("signal_name", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_killed_run_resumes_identically(signal_name, status):
    study = STUDY.replace(optimizer="cma", games=12_000)
    Path("study.toml").write_text(study.to_toml())
    with subprocess.Popen(
        [CK, "tune", "study.toml", "--out", "run"],
        stderr=subprocess.PIPE,
        text=True,
        # Tests that run in the background would pass on an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not RunJournal(Path("run")).steps:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(getattr(signal, signal_name))
        assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, Run("run").is_finished) == (status, False)
    resumed, whole = (study_run(study, name) for name in ("run", "whole"))
    assert (resumed.weights, resumed.games) == (whole.weights, whole.games)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": str(tmp_path_factory.mktemp("dask")),
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_cluster_gives_the_same_run_even_if_it_loses_a_worker(cluster, optimizer, monkeypatch):
    study = STUDY.replace(optimizer=optimizer)
    local = study_run(study, "local")
    wait_until(lambda: len(cluster.scheduler.workers) == 2)
    workers, submitted, submit = (
        {*cluster.scheduler.workers},
        itertools.count(),
        pools.Cluster.submit,
    )

    def submit_and_kill(*arguments):
        future = submit(*arguments)
        if optimizer == "auto" and next(submitted) == 10:
            next(iter(cluster.workers.values())).process.process._process.kill()
        return future

    monkeypatch.setattr(pools.Cluster, "submit", submit_and_kill)
    remote = study_run(study, "remote", Arena(scheduler=cluster.scheduler_address))
    assert (remote.weights, remote.games) == (local.weights, local.games)
    assert remote.verdict == local.verdict
    assert (workers <= {*cluster.scheduler.workers}) == (optimizer != "auto")


def test_an_engines_parameters_are_tuned_alike_on_a_cluster(cluster):
    example = Path(__file__).parents[2] / "experiments" / "example_engine.py"
    study = Study(
        game="5x4k4",
        engine=f"connectk:{sys.executable} -SE {example} --block {{block}}",
        parameters={"block": {"start": 0.0, "min": 0, "max": 3}},
        optimizer="spsa",
        games=100,
        confirmation_games=0,
    )
    local = study_run(study, "local")
    remote = study_run(study, "remote", Arena(scheduler=cluster.scheduler_address))
    assert remote.journal.tuned == local.journal.tuned != {"block": 0.0}


def test_other_commands_on_a_cluster(ck, cluster):
    for command, key in (
        ("tournament winpaths random minimax", "standings"),
        ("ablate winpaths", "ablations"),
    ):
        arguments = [*command.split(), "--pairs", 20]
        assert (
            ck.json(*arguments, "--scheduler", cluster.scheduler_address)[key]
            == ck.json(*arguments)[key]
        )


class _Endless:
    """A job that ends only when it is told to."""

    games = 1

    def __init__(self, folder):
        self.folder = folder

    def run(self, stop):
        (self.folder / "began").touch()
        if stop.wait(60):
            (self.folder / "stopped").touch()


def _run_endlessly(arena, folder, each_tick):
    arena.bar.advance = lambda games: Path("began").exists() and each_tick()
    arena.run([_Endless(folder)])


@pytest.fixture
def small_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    options |= {"n_workers": 1, "threads_per_worker": 1, "local_directory": str(tmp_path)}
    with distributed.LocalCluster(processes=False, **options) as cluster:
        yield cluster
        for flag in list(pools._flags.values()):  # a worker that was lost could not be told
            if not flag.is_set():
                flag.set()


def test_ctrl_c_ends_remote_games_and_the_client(small_cluster, tmp_path):
    def ctrl_c():
        raise KeyboardInterrupt

    with (
        pytest.raises(KeyboardInterrupt),
        Arena(scheduler=small_cluster.scheduler_address) as pool,
    ):
        _run_endlessly(pool, tmp_path, ctrl_c)
    wait_until(Path("stopped").exists)
    wait_until(lambda: small_cluster.scheduler.clients.keys() <= {"fire-and-forget"})


def test_lost_workers_and_a_lost_scheduler_are_told(small_cluster, tmp_path, caplog):
    scheduler = small_cluster.scheduler

    def lose_them():
        if scheduler.workers:
            (address,) = scheduler.workers
            small_cluster.sync(scheduler.remove_worker, address, stimulus_id="test")
        elif "has no workers; waiting" in caplog.text:
            small_cluster.sync(scheduler.close)

    with (
        pytest.raises(ConnectionError, match="lost the Dask scheduler"),
        Arena(scheduler=small_cluster.scheduler_address) as pool,
    ):
        _run_endlessly(pool, tmp_path, lose_them)


def test_workers_with_other_code_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(pools, "code_version", lambda: "edited")
    with pytest.raises(InputError, match="different code"):
        play_match("winpaths", "random", pairs=2, scheduler=cluster.scheduler_address)
