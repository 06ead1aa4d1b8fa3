"""The exported agent against Kaggle's negamax, in the real environment, ten games from each seat.

It is held to 0.1 s a move.

uv pip install --no-deps kaggle-environments && uv pip install jsonschema requests
uv run --no-sync experiments/kaggle_match.py
"""

from collections import Counter

import kaggle_environments

import tuning

agent = str(tuning.export_weights("tuned@time=0.1", "kaggle", "runs/kaggle_agent.py"))
results = Counter()
for seat in (0, 1) * 10:
    environment = kaggle_environments.make("connectx")
    last = environment.run(["negamax", agent] if seat else [agent, "negamax"])[-1][seat]
    results[
        f"seat {seat}, {last.status}, reward {last.reward}, "
        f"{last.observation.remainingOverageTime} s of 60 unused"
    ] += 1
for result, count in sorted(results.items()):
    print(count, "x", result)
