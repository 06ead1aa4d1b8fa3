"""A run's folder: its files, and the guard that keeps one run from overwriting another."""

import json
from contextlib import suppress
from itertools import count
from pathlib import Path

import tomli_w

from ck_engine import InputError, Weights, __version__
from ck_engine.text import checksum, write_text
from tuning.arena.folder import PAIRS_NAME, SETTINGS_NAME
from tuning.journal import migrate
from tuning.journal.events import FORMAT, Begun, Planned, StartRestored
from tuning.journal.log import LOCK_NAME
from tuning.journal.moving import noted
from tuning.journal.run import RECORD_NAME, RunJournal
from tuning.journal.values import PARAMETERS_NAME, WEIGHTS_NAME, storage_for
from tuning.study.plan import Plan
from tuning.study.run import Run, as_planned
from tuning.study.trial import check_players

STUDY_NAME, FAMILIES_NAME, CANDIDATE_NAME = "study.toml", "families.json", "candidate.json"
REPORT_NAME, OPTUNA_LOG_NAME = "report.html", "optuna.log"
_DERIVED = [WEIGHTS_NAME, PARAMETERS_NAME, STUDY_NAME, FAMILIES_NAME, CANDIDATE_NAME]
_DERIVED += [REPORT_NAME, OPTUNA_LOG_NAME, "start.json", "start-[0-9]*.json", "snapshot-*.npz"]
# A change in these is named, but too long or too cryptic to show.
_UNSHOWN = ("opponents", "families", "openings", "parameters", "data", "engine", "heuristic")
# What feature files define is under "custom families", also when it comes as data.
_MAY_CHANGE = ("feature files", "confirmation_games")


def opened(plan: Plan, out: Path | None) -> RunJournal:
    """The journal in `out`, checked to be this study's or empty. Nothing is written."""
    journal = RunJournal(out) if out else _default_journal(plan)
    if journal.is_empty:
        journal.check_free(*_DERIVED, SETTINGS_NAME, PAIRS_NAME)
        return journal
    if out or not plan.has_own_code:  # or else it was chosen for being the same
        _check_same(plan, journal)
    journal.check_result_file()  # which resuming would overwrite
    return journal


def begin(plan: Plan, journal: RunJournal) -> None:
    """Record the study and its start, and write the files that the run's study file names."""
    storage, origin, starts = storage_for(plan.settings), plan.tunable.origin, plan.distinct_starts
    if journal.is_empty:
        documents, first = list(map(storage.document, starts)), storage.document(origin)
        names, moved = list(storage.numbers(origin)), None if first == documents[0] else first
        study = noted(plan.settings, journal.folder)
        journal.append(Begun(study, plan.identity, documents, names, moved, __version__))
    elif migrate.is_start_named_again(journal.header, plan.settings) or not _has_same_start(
        plan, journal
    ):
        journal.append(StartRestored(list(map(storage.document, starts))))
    if isinstance(origin, Weights):
        if origin.custom:
            Weights(origin.games, custom=origin.custom).save(journal.folder / FAMILIES_NAME)
        for start, name in zip(starts, start_names(len(starts)), strict=True):
            storage.save(journal.folder / name, start, {}, plan.settings)


def start_names(count: int) -> list[str]:
    return ["start.json", *(f"start-{number}.json" for number in range(2, count + 1))]


def write_plan(plan: Plan, journal: RunJournal, planned: Planned) -> None:
    """Minutes are written as the stages that they came to, so that the file repeats the run."""
    if planned != journal.plan:
        journal.append(planned)
    study = noted(as_planned(plan.study_file, planned), journal.folder)
    write_text(journal.folder / STUDY_NAME, tomli_w.dumps(study))
    if not journal.result_path.exists():
        write_values(plan, journal)


def write_values(plan: Plan, journal: RunJournal) -> None:
    """Write the result and the candidate, in files that say whether they are confirmed."""
    journal.storage.save(
        journal.result_path, journal.result(), Run.of(journal).source, plan.settings
    )
    if (candidate := journal.candidate) is None:
        (journal.folder / CANDIDATE_NAME).unlink(missing_ok=True)
    else:
        source = {"unconfirmed": True, "verdict": "This candidate has not passed a check."}
        journal.storage.save(journal.folder / CANDIDATE_NAME, candidate, source, plan.settings)


def missing(journal: RunJournal) -> list[Path]:
    """The folders that writing the journal would make, the innermost first."""
    return [path for path in (journal.folder, *journal.folder.parents) if not path.exists()]


def remove(journal: RunJournal, folders: list[Path]) -> None:
    """Take back what a study wrote, if it is refused before its first tuning game."""
    for name in (*_DERIVED, RECORD_NAME, LOCK_NAME):
        for path in journal.folder.glob(name):
            path.unlink()
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()


def _default_journal(plan: Plan) -> RunJournal:
    """Named by the study's content, so that the same command resumes and another never collides."""
    code = [plan.function_identity] if plan.function else []
    asked = [stage.table() for stage in plan.stages] or plan.budget
    ending = checksum(json.dumps([plan.identity, asked, *code], sort_keys=True).encode())[:6]
    name = f"{plan.games[0]}-{plan.method.replace(' + ', '-')}-{ending}"
    # Players' code is no part of the name. Earlier releases named runs in other ways.
    for other in sorted(Path("runs").glob(f"{plan.games[0]}-*")):
        if not plan.has_own_code and other.name.endswith(ending):
            return RunJournal(other)
        with suppress(InputError):
            journal = RunJournal(other) if plan.has_own_code else None
            if journal and not journal.is_empty:
                is_old = journal.header.format < FORMAT and journal.plan.games == plan.budget
                if is_old or other.name.startswith(name):
                    _check_same(plan, journal)
                    return journal
    paths = (Path("runs", name + f"-{number}" * (number > 1)) for number in count(1))
    return RunJournal(next(path for path in paths if not (path / RECORD_NAME).exists()))


def _check_same(plan: Plan, journal: RunJournal) -> None:
    header = journal.header
    old, new = (
        migrate.run_identity(header, plan.players, plan.settings, plan.identity),
        plan.identity,
    )
    for key in {**old, **new}:
        if old.get(key) != new.get(key) and key not in _MAY_CHANGE:
            change = f"{key} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
            if "planned" in (old.get(key), new.get(key)):
                raise journal.differs("only one of the two is planned in minutes or stages")
            is_shown = key not in _UNSHOWN and " " not in key
            raise journal.differs(change if is_shown else f"its {key} changed")
    if not (journal.may_have_changed_start or _has_same_start(plan, journal)):
        raise journal.differs("its start changed")
    names, known = set(header.names), set(journal.storage.numbers(plan.tunable.origin))
    if not known.intersection(axis.name for axis in plan.tunable.axes) <= names <= known:
        raise InputError(
            f"{journal.folder} was made with another release's features; to tune it further, "
            "name it as the start of a new study"
        )
    check_players(plan.players, plan.tunable.player, journal)


def _has_same_start(plan: Plan, journal: RunJournal) -> bool:
    alike = journal.storage.play_alike
    return all(alike(start, journal.start(game), game) for game, start in plan.starts.items())
