"""The main job: run a study, and leave its report beside its weights."""

import weakref
from pathlib import Path

from tuning.arena.arena import Arena
from tuning.optimizers import objective
from tuning.report.page import LivePage, write_report
from tuning.study.loop import run_plan
from tuning.study.prepare import prepare
from tuning.study.run import Run
from tuning.study.settings import Study
from tuning.study.watching import Callback, Watcher


def tune(
    study: Study | str | Path | None = None,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    callback: Callback | None = None,
) -> Run:
    """Run a study, or a study file, or the built-in Connect Four study. The same call resumes.

    `out` defaults to a folder under ./runs that is named after the study. `callback` gets the
    run so far, after each checkpoint and each step that records new values. If it returns True,
    tuning stops and the unfinished run is returned.

    >>> run = tune(Study(games=1000, confirmation_games=200), "runs/example")
    >>> run.gain_confirmed
    True
    """
    given, folder = Study.of(study), None if out is None else Path(out)
    with Arena(workers, scheduler, progress) as arena:
        with arena.progress("Preparing") as bar:
            plan = bar.wait_for(lambda: prepare(given, folder))
        with LivePage(plan.budget) as page:
            watcher = Watcher(callback, given.own_player, progress, page.write)
            run = Run.of(run_plan(plan, folder, arena, watch=watcher), given.own_player)
            watcher.show(run)
            with arena.progress("Writing the report") as bar:
                bar.wait_for(lambda: write_report(run))
    return run


class Objective(objective.Objective):
    """A study's games as a function of a point, for use inside a loop of your own.

    A point has one value for each parameter. docs/optimizers.md explains the members. An optimizer
    that a study calls gets the same members, and its run can also be resumed and is confirmed. No
    call ever plays a held-out opening.

    >>> with Objective(Study(games=100, families=["paths"], depth=1)) as objective:
    ...     score = objective.compare(objective.start, objective.start, games=10)
    >>> score, objective.remaining
    (0.5, 90)
    """

    def __init__(
        self,
        study: Study | str | Path | None = None,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        plan, arena = prepare(Study.of(study)), Arena(workers, scheduler, progress=False)
        self.close = weakref.finalize(self, arena.close)
        given = plan.games, plan.budget, plan.seed, plan.opponents, plan.openings
        super().__init__(plan.tunable, arena, *given)

    def __enter__(self) -> "Objective":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
