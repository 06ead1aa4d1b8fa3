"""A study's `[searcher]` table: search settings that are fixed, and those that are tuned."""

from collections.abc import Mapping
from typing import Any

from ck_engine import Game, InputError, Limit
from ck_engine.errors import quoted, unknown
from ck_engine.evaluation import SETTINGS, Settings, checked_settings, is_large
from ck_engine.text import lowercase_keys
from tuning.optimizers import TRAINERS
from tuning.optimizers.tunable import Parameter
from tuning.study.parameters import checked_tables

SearcherTable = dict[str, Any]


def checked_searcher(given: Any) -> SearcherTable | None:
    if not isinstance(given, Mapping | None):
        raise InputError(f"must be a table of search settings, not {quoted(given)}")
    table = lowercase_keys(list((given or {}).items()))
    return {name: _checked(name, value) for name, value in table.items()} or None


def _checked(name: str, value: Any) -> Any:
    if not isinstance(value, Mapping):
        return checked_settings({name: value})[name]
    if name not in SETTINGS:
        raise unknown("search setting", name, SETTINGS)
    table, kind = lowercase_keys(list(value.items())), type(SETTINGS[name].plain)
    if "choices" in table or (kind is not bool and isinstance(table.get("start"), bool)):
        raise InputError(f"{name} takes a range, like {{ start = 1, min = 0, max = 3 }}")
    if kind is bool:
        table = {"min": 0, "max": 1} | {
            key: int(item) if key == "start" and isinstance(item, bool) else item
            for key, item in table.items()
        }
    if kind is not float:
        table["integer"] = True
    tables = checked_tables({name: table})
    assert isinstance(tables, dict)
    for end in ("min", "max"):
        checked_settings({name: tables[name][end]})
    return tables[name]


def starting_settings(table: SearcherTable | None) -> Settings:
    return {
        name: value["start"] if isinstance(value, dict) else value
        for name, value in (table or {}).items()
    }


def tuned_settings(
    table: SearcherTable | None, game: Game, limit: Limit, optimizers: list[Any]
) -> list[Parameter]:
    ranges = {name: value for name, value in (table or {}).items() if isinstance(value, dict)}
    settings = [axis for name, value in ranges.items() for axis in Parameter(name, **value).axes]
    if settings and all(optimizer in TRAINERS for optimizer in optimizers):
        raise InputError(
            "searcher: regression and td, which `minutes` runs too, learn only weights; choose "
            "auto, spsa or cma"
        )
    for setting in settings:
        if limit.depth and setting.name != "quiescence":
            raise InputError(
                f"searcher: {setting.name} does nothing at a fixed depth; set nodes or time"
            )
        if SETTINGS[setting.name].large_only and not is_large(game):
            raise InputError(
                f"searcher: {setting.name} applies only to large boards without gravity"
            )
    return settings
