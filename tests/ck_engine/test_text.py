import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import CK

resource = pytest.importorskip("resource")


def on_a_full_disk(command, room):
    """Runs a command that may write no file larger than `room` bytes."""

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    # Python would store its bytecode cut short, and fail on it ever after.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=fill, env=environment)


def test_a_full_disk_leaves_the_old_file_whole():
    Path("mine.json").write_text("old")
    Path("save.py").write_text("import ck_engine; ck_engine.weights_for('tuned').save('mine.json')")
    assert "File too large: 'mine.json'" in on_a_full_disk([sys.executable, "save.py"], 1000).stderr
    assert Path("mine.json").read_text() == "old"
    assert not list(Path().glob(".*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "room", "name"),
    [
        ("match tuned winpaths --depth 1 --pairs 200 --out games", 4000, "games/"),
        ("tune td.toml --out run", 500_000, "run/snapshot"),
        ("ablate winpaths --depth 1 --pairs 4 --plot plot.png", 4000, "plot.png"),
    ],
)
def test_a_full_disk_names_the_file(command, room, name):
    Path("td.toml").write_text('optimizer = "td"\nfamilies = ["tuples"]\ngames = 200')
    result = on_a_full_disk([CK, *command.split()], room)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith(f"error: {name}")
