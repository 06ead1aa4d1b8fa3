"""A run's folder: its files, and the guard that keeps one run from overwriting another."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from ck_engine import InputError, Weights, __version__
from ck_engine.evaluation import base_names, to_document
from ck_engine.text import checksum, write_text
from tuning import migrate
from tuning.arena.folder import PAIRS_NAME, SETTINGS_NAME
from tuning.journal import LOCK_NAME
from tuning.run_journal import (
    PARAMETERS_NAME,
    RECORD_NAME,
    WEIGHTS_NAME,
    RunJournal,
    Values,
    are_equal,
    exact,
)
from tuning.study.plan import MIN_GAMES, Plan
from tuning.study.run import Run, as_planned

STUDY_NAME, START_NAME, CANDIDATE_NAME = "study.toml", "start.json", "candidate.json"
REPORT_NAME, OPTUNA_LOG_NAME = "report.html", "optuna.log"
_DERIVED = [WEIGHTS_NAME, PARAMETERS_NAME, STUDY_NAME, START_NAME, CANDIDATE_NAME]
_DERIVED += [REPORT_NAME, OPTUNA_LOG_NAME, "snapshot-*.npz"]
# A change in these is named, but too long or too cryptic to show.
_UNSHOWN = ("opponents", "families", "openings", "parameters", "data", "engine", "heuristic")


def opened(plan: Plan, out: Path | None) -> RunJournal:
    """The journal in `out`, checked to be this study's or empty. Nothing is written."""
    journal = RunJournal(out or _default_folder(plan))
    if journal.entries:
        _check_same(plan, journal)
        journal.result()  # refuses a file that was edited, which resuming would overwrite
    else:
        journal.check_free(*_DERIVED, SETTINGS_NAME, PAIRS_NAME)
    return journal


def begin(plan: Plan, journal: RunJournal) -> None:
    """Write what describes the study."""
    start, origin = plan.start, plan.tunable.origin
    if not journal.entries:
        fields: dict[str, Any] = {"start": start, "names": list(start)}
        if isinstance(start, Weights):
            fields = {"start": to_document(start), "names": base_names(start)}
        if not are_equal(start, origin):
            fields["origin"] = exact(origin)
        about = {"version": __version__, "study": plan.settings, "identity": plan.identity}
        journal.append("study", format=migrate.RUN_FORMAT, **about, **fields)
    if isinstance(start, Weights):
        start.save(journal.folder / START_NAME)
    write_study(plan, journal)
    if not journal.result_path.exists():
        write_result(plan, journal)


def write_study(plan: Plan, journal: RunJournal) -> None:
    """Minutes are written as the stages that they came to, so that the file repeats the run."""
    write_text(journal.folder / STUDY_NAME, tomli_w.dumps(as_planned(plan.study_file, journal)))


def write_result(plan: Plan, journal: RunJournal) -> None:
    """Write the values so far, in a file that says whether they are confirmed."""
    run = Run.of(journal)
    _write_values(plan, journal.result_path, journal.latest, run.source)
    if (candidate := run.candidate) is None:
        (journal.folder / CANDIDATE_NAME).unlink(missing_ok=True)
    else:
        source = {"unconfirmed": True, "verdict": "This candidate failed its run's check."}
        _write_values(plan, journal.folder / CANDIDATE_NAME, candidate, source)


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


def _write_values(plan: Plan, path: Path, values: Values, source: dict[str, Any]) -> None:
    if isinstance(values, Weights):
        values.with_source(source).save(path)
        return
    document = {"format": 1, "game": str(plan.games[0]), "engine": plan.settings.get("engine")}
    document |= {"dir": plan.settings.get("engine_dir"), "time": plan.settings.get("time")}
    if heuristic := plan.settings.get("heuristic"):
        document["heuristic"] = heuristic
    document |= {"parameters": values, "source": source}
    write_text(path, json.dumps(document, indent=1) + "\n")


def _default_folder(plan: Plan) -> Path:
    """Named by the study's content, so that the same command resumes and another never collides."""
    code = [plan.own_optimizer] if plan.own_optimizer else []
    content = json.dumps([plan.identity, plan.stages or plan.budget, *code], sort_keys=True)
    stem = f"{plan.games[0]}-{plan.optimizer_name}"
    folder = Path("runs", f"{stem}-{checksum(content.encode())[:6]}")
    # Runs of earlier releases were named by other descriptions of their players.
    for other in folder.parent.glob(f"{stem}-*") if plan.players and not folder.exists() else ():
        with suppress(InputError):
            journal = RunJournal(other)
            is_earlier = journal.entries and journal.header["format"] < migrate.RUN_FORMAT
            if is_earlier and journal.last("budget").get("budget") == plan.budget:
                _check_same(plan, journal)
                return other
    return folder


def _check_same(plan: Plan, journal: RunJournal) -> None:
    old, new = migrate.run_identity(journal.header, plan.players, plan.identity), plan.identity
    for key in {**old, **new}:
        # What feature files define is under "custom families", also when it comes as data.
        if old.get(key) != new.get(key) and key != "feature files":
            change = f"{key} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
            if "planned" in (old.get(key), new.get(key)):
                raise journal.differs("only one of the two is planned in minutes or stages")
            is_shown = key not in _UNSHOWN and " " not in key
            raise journal.differs(change if is_shown else f"its {key} changed")
    # Until it has a result, a user's optimizer may be mended, if it asks the same questions.
    if journal.last("tuned").get("optimizer", plan.own_optimizer) != plan.own_optimizer:
        raise journal.differs("its optimizer's code changed")
    if journal.header["format"] < migrate.RUN_FORMAT and not journal.last("trial"):
        for file in migrate.files_edited_since(journal.path, plan.players.values()):
            raise journal.differs(f"{file} was edited after its last game")
    if isinstance(plan.start, Weights):
        names, known = set(journal.header["names"]), set(base_names(plan.start))
        tuned = known.intersection(parameter.name for parameter in plan.tunable.parameters)
        if not tuned <= names <= known:
            raise InputError(
                f"{journal.folder} was made with another release's features; to tune it further, "
                "name it as the start of a new study"
            )
    if plan.stages or plan.minutes:
        stages = journal.last("plan").get("stages", [])
        if plan.stages and json.loads(json.dumps(plan.stages[: len(stages)])) != stages:
            raise journal.differs("its stages changed, and only new ones may follow them")
        return
    budget = journal.last("budget").get("budget", 0)
    if plan.budget < budget or budget < plan.budget < budget + MIN_GAMES:
        raise InputError(
            f"{journal.folder} has a budget of {budget:,} games; ask for that many, or for at "
            f"least {MIN_GAMES} more"
        )
