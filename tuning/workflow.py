"""The main jobs: run a study or an ablation, and leave the report beside the weights."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from tuning.analysis import ablation, shapley as shares, techniques
from tuning.analysis.source import run_of
from tuning.arena.arena import Arena
from tuning.report.page import LivePage, write_report
from tuning.study.loop import run_plan
from tuning.study.prepare import prepare
from tuning.study.run import Run
from tuning.study.settings import Study
from tuning.study.watching import Callback, Watcher

Function = TypeVar("Function", bound=Callable[..., Any])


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
        with arena.progress("Preparing") as bar, bar.kept_alive():
            plan = prepare(given, folder)
        with LivePage() as page:
            watcher = Watcher(callback, given.own_player, progress, page.write)
            run = Run.of(run_plan(plan, folder, arena, watch=watcher), given.own_player)
            watcher.show(run)
            with arena.progress("Writing the report") as bar:
                bar.wait_for(lambda: write_report(run))
    return run


def _reported(analysis: Function) -> Function:
    """The analysis, after which a run that has kept a new table gets its report again."""

    @wraps(analysis)
    def reported(source: Any, *arguments: Any, **options: Any) -> Any:
        run = run_of(source)
        before = run and Run(run.path).journal.ablations
        result = analysis(source, *arguments, **options)
        if run and Run(run.path).journal.ablations != before:
            write_report(run)
        return result

    return cast(Function, reported)


ablate = _reported(ablation.ablate)
ablate_searcher = _reported(techniques.ablate_searcher)
shapley = _reported(shares.shapley)
