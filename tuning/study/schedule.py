"""A run's list of stages. `auto`, `minutes` and a larger budget only write this list."""

from collections.abc import Iterable
from dataclasses import replace

from ck_engine import InputError
from tuning.journal.events import Planned, Stage
from tuning.journal.run import RunJournal
from tuning.optimizers import AUTO, optimizer_module
from tuning.study.minutes import Timer
from tuning.study.plan import MIN_GAMES, Plan


def schedule(plan: Plan, journal: RunJournal, timer: Timer) -> Planned:
    """The stages that the study asks for. They are the run's, or more, or those of an earlier call.

    So a stopped extension does not stand in the way of the command that came before it.
    """
    planned = _earlier(plan, journal) or journal.plan
    # An earlier release may have stopped within a stage of `auto`.
    ended = sum(bool(state.tuned) for state in journal.stages)
    stages = [*planned.stages[:ended], *_expanded(planned.stages[ended:], plan)]
    planned = replace(planned, stages=stages)
    if not _asks_for(plan, planned):
        planned = _extended(plan, journal, planned, timer)
    if plan.minutes and planned.confirmation_games:  # which were chosen to fit the time
        return planned
    return replace(
        planned, confirmation_games=max(planned.confirmation_games, plan.confirmation_games)
    )


def _earlier(plan: Plan, journal: RunJournal) -> Planned | None:
    """The run's latest plan for the same request, unless a finished run has gone beyond it."""
    stages = journal.plan.stages
    for planned in reversed(journal.plans):
        shared = min(len(planned.stages), len(stages))
        if _asks_for(plan, planned) and planned.stages[:shared] == stages[:shared]:
            return None if shared < len(stages) and journal.is_finished else planned
    return None


def _asks_for(plan: Plan, planned: Planned) -> bool:
    if plan.minutes:
        return plan.minutes == planned.minutes
    if plan.stages:
        return _expanded(plan.stages, plan) == _expanded(planned.stages, plan)
    return planned.budgets[-1:] == [plan.budget]


def _extended(plan: Plan, journal: RunJournal, planned: Planned, timer: Timer) -> Planned:
    if plan.minutes:
        if plan.minutes < planned.minutes:
            raise InputError(
                f"{journal.folder} has had {planned.minutes:g} minutes; ask for at least that many"
            )
        return timer.filled(planned)
    if plan.stages:
        asked, had = _expanded(plan.stages, plan), _expanded(planned.stages, plan)
        if asked[: len(had)] != had:
            raise journal.differs("its stages changed, and only new ones may follow them")
        return replace(planned, stages=[*planned.stages, *asked[len(had) :]])
    more = plan.budget - planned.games
    if more < MIN_GAMES:
        raise InputError(
            f"{journal.folder} has a budget of {planned.games:,} games; ask for that many, or for "
            f"at least {MIN_GAMES} more"
        )
    # The new games count by their share, so that a few cannot undo what many have learned.
    added = _expanded([Stage(plan.method, more, share=more / plan.budget)], plan)
    budgets = [*planned.budgets, plan.budget]
    return replace(planned, stages=[*planned.stages, *added], budgets=budgets)


def _expanded(stages: Iterable[Stage], plan: Plan) -> list[Stage]:
    expanded = []
    for stage in stages:
        if stage.optimizer == AUTO and not plan.function:
            stage = replace(stage, settings=stage.settings | plan.optimizer_settings)
            expanded += optimizer_module(AUTO).stages_for(stage, plan.tunable)
        else:
            expanded.append(stage)
    return expanded
