"""Ablations and fair shares are kept in their run's record, for its report."""

from typing import Any

import numpy as np

from tuning.analysis.comparisons import record_of
from tuning.analysis.retuning import ONE_SEED
from tuning.analysis.subject import Subject
from tuning.run_journal import RunJournal
from tuning.study.run import Run
from tuning.table import Table

_EVENT = "ablation"
_INTERVAL = ["elo_error", "elo_low", "elo_high"]


def full_title(table: Table) -> str:
    """The title with the conditions that tell one table of a run from another."""
    it = table.conditions
    return f"{table.title} ({it['game']}, {it['limit']}; openings: {it['openings']})"


def rows_of(table: Table) -> list[dict[str, Any]]:
    """As JSON takes them: a figure that is missing is null."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def save_table(subject: Subject, table: Table, merge: bool = True) -> None:
    """With `merge`, its rows join those of an earlier table that had the same conditions."""
    with record_of(subject.run) as record:
        if not (record and subject.run):
            return
        title, attrs = full_title(table), table.about()
        earlier = _events(record, subject.run.games).get(title, {})
        saved = earlier["rows"] if earlier.get("attrs") == attrs else []
        label = table.columns[0]
        rows = [*saved, *rows_of(table)] if merge else rows_of(table)
        rows = list({row[label]: row for row in rows}.values())
        if rows != saved:
            record.append(_EVENT, title=title, games=subject.run.games, rows=rows, attrs=attrs)


def saved_tables(run: Run) -> list[Table]:
    """The tables that were made of the run's current weights."""
    tables = []
    for title, event in _events(RunJournal(run.path), run.games).items():
        table = Table(event["rows"]).astype(dict.fromkeys(_INTERVAL, float))
        table["elo_error"] = (table.elo_high - table.elo_low) / 2  # 0.1.0 stored fishtest's
        about = event.get("attrs", {})
        table.title, table.notes = about.get("title", title), about.get("notes", [])
        table.conditions = about.get("conditions", {})
        if "families" in about:
            table.conditions = {**table.conditions, "families": about["families"]}
        if "attrs" not in event and ", 1 seed (" in title:  # 0.1.0 stored the match's interval
            table[_INTERVAL] = np.nan
            table.notes = [ONE_SEED]
        tables.append(table)
    return tables


def _events(record: RunJournal, games: int) -> dict[str, dict[str, Any]]:
    return {it["title"]: it for it in record.of_kind(_EVENT) if it["games"] == games}
