"""Run study files, and copy their weights into the package.

    python experiments/ship_weights.py experiments/studies/champion/7x6k4.toml

Those in studies/shipped make `tuned`, and those in studies/champion make `champion`.
"""

import sys
from pathlib import Path

import tuning

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = ROOT / "ck_engine" / "evaluation" / "shipped"
FOLDERS = {"shipped": SHIPPED, "champion": SHIPPED / "champion"}

for file in (Path(name).resolve() for name in sys.argv[1:]):
    run = tuning.tune(file)
    print(run, flush=True)
    if not run.gain_confirmed:
        sys.exit("These weights were not shipped.")
    weights = run.weights
    weights.source = {"study": file.relative_to(ROOT).as_posix(), **weights.source}
    weights.save(FOLDERS[file.parent.name] / f"{file.stem}.json")
