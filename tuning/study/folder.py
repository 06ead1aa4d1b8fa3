"""A run's folder: its files, and the guard that keeps one run from overwriting another."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

from ck_engine import InputError, Weights, __version__
from ck_engine.evaluation import FILE_NAME, base_names, select
from ck_engine.text import write_text
from tuning.optimizers import optimizer_class
from tuning.players.outside import FORM
from tuning.players.parsing import PARAMETERS_NAME
from tuning.study.config import MIN_GAMES, Study, ignored_keys
from tuning.study.plan import Plan, make_plan
from tuning.study.record import RunRecord
from tuning.study.run import JOURNAL_NAME, Run, earlier_families
from tuning.study.values import header_fields

log = logging.getLogger(__name__)

STUDY_NAME, START_NAME, REPORT_NAME = "study.toml", "start.json", "report.html"
_DERIVED = (FILE_NAME, PARAMETERS_NAME, STUDY_NAME, START_NAME, JOURNAL_NAME, REPORT_NAME)
# A change in these is named, but too long or too cryptic to show.
_UNSHOWN = ("opponents", "families", "openings", "parameters", "data", "engine")


def portable_toml(study: Study) -> str:
    """The study file of a run folder, where start.json has the custom families as data."""
    if study.engine:
        return study.to_toml()
    return study.model_copy(update={"start": f"./{START_NAME}", "feature_files": ()}).to_toml()


def default_folder(plan: Plan) -> Path:
    """Named by the study's content, so that the same command resumes and another never collides."""
    digest = hashlib.sha256(
        json.dumps([plan.identity, plan.study.games], sort_keys=True).encode()
    ).hexdigest()
    return Path("runs", f"{plan.study.game[0]}-{plan.study.optimizer}-{digest[:6]}")


def begin(record: RunRecord, plan: Plan) -> None:
    """Write what describes the study."""
    study = plan.study
    if not record.events:
        is_new_kind = study.engine or study.data or optimizer_class(study.optimizer).keeps_snapshot
        record.append(
            "study",
            format=2 if is_new_kind else 1,
            version=__version__,
            study=study.to_dict(),
            identity=plan.identity,
            **header_fields(plan.start),
        )
    if isinstance(plan.start, Weights):
        plan.start.save(record.folder / START_NAME)
    write_text(record.folder / STUDY_NAME, portable_toml(study))


def write_result(record: RunRecord, study: Study) -> None:
    """Write the values so far. The file says whether they are confirmed."""
    run = Run.of(record)
    if run.parameters is None:
        run.weights.save(run.result_path)
        return
    document = {
        "format": 1,
        "game": study.game[0],
        "engine": study.engine if isinstance(study.engine, str) else None,
        "dir": study.engine_dir,
        "time": study.time,
        "parameters": run.parameters,
        "source": run.source,
    }
    write_text(run.result_path, json.dumps(document, indent=1) + "\n")


def fitted_to(record: RunRecord, plan: Plan) -> Plan:
    """The plan, checked against the run's folder.

    A run of every family keeps to those that it began with, if a later release has more.
    """
    folder = record.folder
    if not record.events:
        _check_free(folder)
        return plan
    header = record.events[0]
    if not plan.study.families and (kept := earlier_families(header, plan.start)):
        log.warning("%s goes on without %s.", folder, ", ".join(sorted({*plan.families} - {*kept})))
        plan = make_plan(plan.study.replace(families=kept))
    _check_same(
        folder,
        _comparable(header["identity"], header["study"]),
        _comparable(plan.identity, plan.study.to_dict()),
    )
    if isinstance(plan.start, Weights):
        tuned = set(select(plan.start.names, plan.families)) & set(base_names(plan.start))
        if not tuned <= set(header["names"]) <= set(base_names(plan.start)):
            raise InputError(
                f"{folder} was made with another release's features; to tune it further, name it "
                "as the start of a new study"
            )
    budget = max((leg["budget"] for leg in record.of_kind("leg")), default=0)
    if plan.study.games < budget or budget < plan.study.games < budget + MIN_GAMES:
        raise InputError(
            f"{folder} has a budget of {budget:,} games; ask for that many, or for at least "
            f"{MIN_GAMES} more"
        )
    return plan


def _check_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    for name in _DERIVED:
        if (folder / name).exists():
            raise InputError(
                f"{folder} already has a {name} that is not from this run; choose another folder"
            )


def _comparable(identity: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """The first release counted settings without effect, and not an outside opponent's options."""
    ignored = ignored_keys(settings)
    pairs = zip(settings["opponents"], identity["opponents"], strict=True)
    opponents = [text if FORM.fullmatch(text) else it for text, it in pairs]
    return {key: it for key, it in identity.items() if key not in ignored} | {
        "opponents": opponents
    }


def _check_same(folder: Path, old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in {**old, **new}:
        # The run's own study.toml has its custom families as data, and so names no feature files.
        if old.get(key) == new.get(key) or (key == "feature files" and not new.get(key)):
            continue
        change = f"{key} was {json.dumps(old.get(key))} and is now {json.dumps(new.get(key))}"
        if key in _UNSHOWN or " " in key:
            change = f"its {key} changed"
        raise InputError(f"{folder} holds a different study: {change}; choose another folder")
