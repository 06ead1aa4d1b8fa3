"""A run's folder: its files, and the guard that keeps one run from overwriting another."""

import hashlib
import json
import logging
from pathlib import Path

from ck_engine import InputError
from ck_engine.evaluation import FILE_NAME, base_names, select
from tuning.study.config import MIN_GAMES, Study
from tuning.study.journal import JOURNAL_NAME
from tuning.study.plan import Plan, make_plan
from tuning.study.record import Record
from tuning.study.run import earlier_families

log = logging.getLogger(__name__)

STUDY_NAME, START_NAME, REPORT_NAME = "study.toml", "start.json", "report.html"
_DERIVED = (FILE_NAME, STUDY_NAME, START_NAME, JOURNAL_NAME, REPORT_NAME)


def portable_toml(study: Study) -> str:
    """The study file of a run folder, where start.json has the custom families as data."""
    return study.replace(start=f"./{START_NAME}", feature_files=()).to_toml()


def default_folder(plan: Plan) -> Path:
    """Named by the study's content, so that the same command resumes and another never collides."""
    digest = hashlib.sha256(
        json.dumps([plan.identity, plan.study.games], sort_keys=True).encode()
    ).hexdigest()
    return Path("runs", f"{plan.study.game[0]}-{plan.study.optimizer}-{digest[:6]}")


def fitted_to(folder: Path, plan: Plan) -> Plan:
    """The plan, checked against the folder.

    A run of every family keeps to those that it began with, if a later release has more.
    """
    record = Record(folder)
    may_narrow = record.events and not plan.study.families
    if may_narrow and (kept := earlier_families(record.events[0], plan.start)):
        log.warning("%s goes on without %s.", folder, ", ".join(sorted({*plan.families} - {*kept})))
        plan = make_plan(plan.study.replace(families=kept))
    check_folder(folder, record, plan)
    return plan


def check_folder(folder: Path, record: Record, plan: Plan) -> None:
    if not record.events:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, not a folder")
        for name in _DERIVED:
            if (folder / name).exists():
                raise InputError(
                    f"{folder} already has a {name} that is not from this run; choose another "
                    "folder"
                )
        return
    old, new = record.events[0]["identity"], plan.identity
    # The run's own study.toml has its custom families as data, and so names no feature files.
    changed = [
        key
        for key in {**old, **new}
        if old.get(key) != new.get(key) and (key != "feature files" or new[key])
    ]
    if changed:
        key = changed[0]
        plain = key in Study.model_fields and key not in ("opponents", "families", "openings")
        change = (
            f"{key} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
            if plain
            else f"its {key} changed"
        )
        raise InputError(f"{folder} holds a different study: {change}; choose another folder")
    tuned = set(select(plan.start.names, plan.families)) & set(base_names(plan.start))
    if not tuned <= set(record.events[0]["names"]) <= set(base_names(plan.start)):
        raise InputError(
            f"{folder} was made with another release's features; to tune it further, name it as "
            "the start of a new study"
        )
    budget = max((leg["budget"] for leg in record.of_kind("leg")), default=0)
    if plan.study.games < budget or budget < plan.study.games < budget + MIN_GAMES:
        raise InputError(
            f"{folder} has a budget of {budget:,} games; ask for that many, or for at least "
            f"{MIN_GAMES} more"
        )
