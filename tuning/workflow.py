"""The main job: run a study, and leave its report beside its weights."""

from pathlib import Path

from tuning.progress import Progress
from tuning.study.config import Study
from tuning.study.loop import run_study
from tuning.study.run import Run
from tuning.study.waiting import wait_for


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
    study = Study.load(study) if isinstance(study, str | Path) else study or Study()
    run = run_study(study, None if out is None else Path(out), workers, scheduler, progress)
    with Progress("Writing the report", show=progress) as bar:
        wait_for(lambda: _write_report(run), bar)
    return run


def _write_report(run: Run) -> None:
    from tuning.report.page import write_report  # Matplotlib would delay the first progress line

    write_report(run)
