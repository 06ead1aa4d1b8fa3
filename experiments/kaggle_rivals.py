"""Checks `kaggle:` against kaggle-environments: the same calls, the same moves, and its negamax.

uv pip install --no-deps kaggle-environments && uv pip install jsonschema requests
uv run --no-sync experiments/kaggle_rivals.py
"""

import inspect
import tempfile
from pathlib import Path

import kaggle_environments
from kaggle_environments.envs.connectx import connectx

import tuning

# Its move depends on all that it is given, and on a count that must start again with each game.
DETERMINISTIC = """
import json, zlib
calls = []
def agent(observation, configuration):
    calls.append(1)
    facts = [SALT, observation, configuration, len(calls), sorted(globals())]
    given = json.dumps(facts, sort_keys=True)
    free = [column for column in range(configuration.columns) if not observation["board"][column]]
    return free[zlib.crc32(given.encode()) % len(free)]
"""

with tempfile.TemporaryDirectory() as folder:

    def saved(name, source):
        Path(folder, name).write_text(source)
        return str(Path(folder, name))

    same = games = moves = 0
    for salt, (columns, rows, k) in enumerate([(7, 6, 4), (9, 7, 5), (5, 4, 3), (8, 8, 4)] * 3):
        files = [saved(f"{side}.py", f"SALT = '{side}{salt}'{DETERMINISTIC}") for side in "ab"]
        players = [f"kaggle:{file}" for file in files]
        match = tuning.play_match(*players, f"{columns}x{rows}k{k}", openings=0, progress=False)
        for position, seated in zip(match.positions(), (files, files[::-1]), strict=True):
            rules = {"columns": columns, "rows": rows, "inarow": k}
            steps = kaggle_environments.make("connectx", rules).run(seated)[1:]
            theirs = [step[number % 2].action + 1 for number, step in enumerate(steps)]
            same += position.moves == " ".join(map(str, theirs))
            games, moves = games + 1, moves + len(theirs)
    print(f"{same} of {games} games ({moves} moves) are the same in kaggle-environments")

    parts = (connectx.play, connectx.is_win, connectx.negamax_agent)
    source = "\n".join(["from random import choice", "EMPTY = 0", *map(inspect.getsource, parts)])
    match = tuning.play_match(f"kaggle:{saved('negamax.py', source)}", "winpaths@depth=2", pairs=10)
    print(match)
