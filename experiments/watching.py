"""What the live page, optuna.log and a callback cost a study, as a share of its CPU time.

Their own time is measured inside one run, since two runs on a busy machine differ by more.
"""

import pkgutil
import tempfile
import time

import tuning

STUDIES = {
    "auto": tuning.Study(games=20_000),
    "spsa": tuning.Study(optimizer="spsa", games=20_000),
    "spsa, depth 1": tuning.Study(optimizer="spsa", games=40_000, depth=1),
    "cma": tuning.Study(optimizer="cma", games=20_000),
    "td": tuning.Study(optimizer="td", games=100_000),
}
# Watching has no public switch to compare with, so its two private methods are timed.
WATCHING = {"study.watching:Watcher": "__call__", "study.optuna_log:OptunaLog": "update"}
spent = []


def timed(method):
    def call(*arguments):
        started = time.thread_time()
        method(*arguments)
        spent.append(time.thread_time() - started)

    return call


for place, name in WATCHING.items():
    kind = pkgutil.resolve_name(f"tuning.{place}")
    setattr(kind, name, timed(getattr(kind, name)))

with tempfile.TemporaryDirectory() as folder:
    tuning.tune(tuning.Study(games=200), f"{folder}/warm-up", progress=False)
    print(f"{'Study':14}  {'Clock':>7}  {'CPU':>7}  {'Watching':>8}  Of CPU  Of clock")
    for name, study in STUDIES.items():
        spent.clear()
        clock, cpu = time.perf_counter(), time.process_time()
        tuning.tune(study, f"{folder}/{name}", progress=False, callback=lambda run: False)
        clock, cpu, watching = time.perf_counter() - clock, time.process_time() - cpu, sum(spent)
        seconds = f"{clock:5.1f} s  {cpu:5.1f} s  {watching:6.2f} s"
        print(f"{name:14}  {seconds}  {watching / cpu:6.1%}  {watching / clock:8.1%}", flush=True)
