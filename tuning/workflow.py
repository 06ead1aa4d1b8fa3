"""The main job: run a study, and leave its report beside its weights."""

from pathlib import Path

from tuning.arena.arena import Arena
from tuning.study.loop import run_plan
from tuning.study.prepare import prepare
from tuning.study.run import Run
from tuning.study.settings import Study


def tune(
    study: Study | str | Path | None = None,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Run:
    """Run a study, or a study file, or the built-in Connect Four study. The same call resumes.

    `out` defaults to a folder under ./runs that is named after the study.

    >>> run = tune(Study(games=1000, confirmation_games=200), "runs/example")
    >>> run.gain_confirmed
    True
    """
    given, folder = Study.of(study), None if out is None else Path(out)
    with Arena(workers, scheduler, progress) as arena:
        with arena.progress("Preparing") as bar:
            plan = bar.wait_for(lambda: prepare(given, folder))
        run = Run.of(run_plan(plan, folder, arena), given.engine)
        with arena.progress("Writing the report") as bar:
            bar.wait_for(lambda: _write_report(run))
    return run


def _write_report(run: Run) -> None:
    from tuning.report.page import write_report  # Matplotlib would delay the first progress line

    write_report(run)
