"""The one study loop: the optimizer asks, workers play, the optimizer is told, the record grows.

A study is deterministic given the outcomes of its games. So it resumes by starting again and
taking outcomes from the record until that runs out. A larger budget adds a *leg*: a new optimizer
that starts from the weights so far.
"""

import logging
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ck_engine import Weights, __version__
from ck_engine.errors import located
from ck_engine.evaluation import FILE_NAME, base_names, to_document
from ck_engine.players import Player, SearchPlayer
from ck_engine.text import write_text
from tuning.arena.workers import Workers
from tuning.optimizers import make_optimizer
from tuning.optimizers.base import Optimizer, Settings
from tuning.optimizers.space import Space
from tuning.progress import Progress
from tuning.study import measure
from tuning.study.config import MIN_GAMES, Study
from tuning.study.folder import (
    START_NAME,
    STUDY_NAME,
    check_folder,
    default_folder,
    fitted_to,
    portable_toml,
)
from tuning.study.journal import write_journal
from tuning.study.outcomes import decode_outcome, encode_outcome
from tuning.study.plan import Plan, make_plan
from tuning.study.record import FORMAT, Event, Record, writing
from tuning.study.run import Run, games_played, latest_weights
from tuning.study.venue import Venue

log = logging.getLogger(__name__)


def run_study(
    study: Study, out: Path | None, workers: int | None, scheduler: str | None, progress: bool
) -> Run:
    plan = make_plan(study)
    folder = out or default_folder(plan)
    plan = fitted_to(folder, plan)
    players = [
        SearchPlayer("start", study.limit, plan.start),
        *(it for it in plan.opponents if isinstance(it, Player)),
    ]
    # One BLAS thread: sums then never depend on the machine's cores, which the games need anyway.
    with threadpool_limits(1), Workers(workers, scheduler, players) as pool:
        loop = _Loop(plan, pool)
        folder.mkdir(parents=True, exist_ok=True)
        with writing(folder) as record:
            check_folder(folder, record, plan)
            try:
                loop.run(record, progress)
            except KeyboardInterrupt:
                log.warning(
                    "Stopped after %s games. The same command resumes the run in %s.",
                    f"{games_played(record):,}",
                    folder,
                )
                raise
            run = Run(folder)
            run.weights.save(folder / FILE_NAME)
            write_journal(run, record)
    return run


class _Loop:
    def __init__(self, plan: Plan, workers: Workers) -> None:
        study = plan.study
        self.plan, self.workers = plan, workers
        self.space = Space(plan.start, plan.families, study.frozen, study.bounds)
        # Made now, so that whatever is wrong with them is refused before anything is written.
        self._venue(study.games, study.seed)
        list(measure.confirmations(plan, plan.start))
        self._optimizer(plan.start, study.games, study.seed).ask()

    def run(self, record: Record, progress: bool) -> None:
        self.record, plan = record, self.plan
        if not record.events:
            names = base_names(plan.start)
            start = to_document(plan.start)
            record.append(
                "study",
                format=FORMAT,
                version=__version__,
                study=plan.study.to_dict(),
                identity=plan.identity,
                start=start,
                names=names,
            )
        plan.start.save(record.path.with_name(START_NAME))
        write_text(record.path.with_name(STUDY_NAME), portable_toml(plan.study))

        with Progress("Tuning", plan.study.games, show=progress) as self.bar:
            self.bar.skip(games_played(record))
            self._resume_leg()
            if plan.study.games - games_played(record) >= MIN_GAMES // 2:
                self._new_leg(plan.study.games)
        games, weights = games_played(record), latest_weights(record, plan.start)
        matches = list(measure.confirmations(plan, weights))
        with Progress("Confirming", sum(len(it.duel) for it in matches), show=progress) as bar:
            for match in matches:
                measure.measure(match, record, games, self.workers, bar)
        if all(event["games"] != games for event in record.of_kind("done")):
            record.append("done", games=games)

    def _resume_leg(self) -> None:
        events = self.record.events
        legs = [number for number, event in enumerate(events) if event["event"] == "leg"]
        if not legs or any(event["event"] == "tuned" for event in events[legs[-1] :]):
            return
        if not self._play_leg(legs[-1]):
            log.warning(
                "The recorded steps do not replay here (another release or machine?), so tuning "
                "goes on from the last recorded weights."
            )
            budget = events[legs[-1]]["budget"]
            if budget - games_played(self.record) >= MIN_GAMES // 2:
                self._new_leg(budget)

    def _new_leg(self, budget: int) -> None:
        self.record.append("leg", budget=budget)
        self._play_leg(len(self.record.events) - 1)

    def _play_leg(self, at: int) -> bool:
        """Returns False if the optimizer departs from the recorded steps."""
        before = self.record.until(at)
        games, budget = games_played(before), self.record.events[at]["budget"]
        recorded = iter([event for event in self.record.events[at:] if event["event"] == "step"])
        seed = self.plan.study.seed + games
        optimizer = self._optimizer(
            latest_weights(before, self.plan.start), budget - games, seed, games
        )
        venue = self._venue(budget - games, seed)
        checkpoints = iter([*np.linspace(games, budget, measure.CHECKPOINTS + 1)[1:-1], np.inf])
        due, measured = next(checkpoints), optimizer.best
        self._checkpoint(measured, games)
        while requests := optimizer.ask():
            games += sum(request.games for request in requests)
            if (step := next(recorded, None)) is None:
                self._play_step(optimizer, venue, games)
            elif not self._replay_step(optimizer, step, games):
                return False
            if optimizer.best is not measured and (games >= due or not optimizer.ask()):
                measured = optimizer.best
                self._checkpoint(optimizer.result, games)
                while due <= games:
                    due = next(checkpoints)
        self.record.append("tuned", games=games, weights=optimizer.result.nonzero())
        return True

    def _play_step(self, optimizer: Optimizer, venue: Venue, games: int) -> None:
        started, stage = time.perf_counter(), optimizer.stage
        self.bar.label = f"Tuning ({stage})"
        outcomes, played = venue.play(optimizer.ask(), self.workers, self.bar)
        optimizer.tell(outcomes)
        self.record.append(
            "step",
            stage=stage,
            games=games,
            seconds=time.perf_counter() - started,
            playing_seconds=sum(it.seconds for it in played) / self.workers.count,
            forfeits=sum(len(it.forfeits) for it in played),
            weights=[float(f"{value:.7g}") for value in self._recorded_part(optimizer.result)],
            defense=optimizer.result.defense,
            **optimizer.notes,
            outcomes=[encode_outcome(outcome) for outcome in outcomes],
        )

    def _replay_step(self, optimizer: Optimizer, step: Event, games: int) -> bool:
        requests = optimizer.ask()
        if step["games"] != games or [len(it["points"]) for it in step["outcomes"]] != [
            it.games for it in requests
        ]:
            return False
        with located(self.record.path):
            optimizer.tell(
                [decode_outcome(*pair) for pair in zip(step["outcomes"], requests, strict=True)]
            )
        base = self._recorded_part(optimizer.result)
        return len(base) == len(step["weights"]) and np.allclose(
            base, step["weights"], rtol=0, atol=1e-5 * np.abs(base).max()
        )

    def _recorded_part(self, weights: Weights) -> list[float]:
        return [weights[name] for name in self.record.events[0]["names"]]

    def _checkpoint(self, weights: Weights, games: int) -> None:
        if self.plan.study.confirmation_games:
            measure.measure(
                measure.checkpoint(self.plan, weights), self.record, games, self.workers, None
            )

    def _venue(self, budget: int, seed: int) -> Venue:
        return Venue(
            self.plan.start.games, self.plan.study.limit, budget, seed, self.plan.study.openings
        )

    def _optimizer(self, origin: Weights, budget: int, seed: int, earlier: int = 0) -> Optimizer:
        study = self.plan.study
        settings = Settings(
            budget,
            seed,
            self.plan.opponents,
            study.step,
            study.population,
            study.regularization,
            study.search == "weights",
            study.sampler,
            earlier,
        )
        space = self.space if origin is self.plan.start else self.space.around(origin)
        return make_optimizer(study.optimizer, space, settings)
