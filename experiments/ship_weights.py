"""Run the studies in studies/shipped, and copy their weights into the package.

Name games to run only those: `python experiments/ship_weights.py 7x6k4`.
"""

import sys
from pathlib import Path

import tuning
from ck_engine import Weights

ROOT = Path(__file__).parent.parent

for file in sorted((ROOT / "experiments" / "studies" / "shipped").glob("*.toml")):
    if file.stem in sys.argv[1:] or not sys.argv[1:]:
        run = tuning.tune(file)
        print(run, flush=True)
        if not run.gain_confirmed:
            sys.exit("These weights were not shipped.")
        source = {"study": file.relative_to(ROOT).as_posix(), **run.weights.source}
        weights = Weights(run.weights.game, run.weights, source=source)
        weights.save(ROOT / "ck_engine" / "evaluation" / "shipped" / f"{file.stem}.json")
