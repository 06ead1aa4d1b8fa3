"""A study with everything that it names opened and checked, before any game is played."""

import hashlib
import json
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ck_engine import Family, Game, InputError, Weights, weights_for
from ck_engine.errors import located
from ck_engine.evaluation import FamilyTable, family_of, select, tabulate
from ck_engine.players import Player, SearchPlayer
from ck_engine.text import read_text
from tuning.arena.players import make_player
from tuning.data.reading import MAX_MEGABYTES
from tuning.optimizers import EARLIER, SELF, START
from tuning.study.config import Study


@dataclass(frozen=True)
class Plan:
    study: Study
    start: Weights
    families: tuple[str, ...]
    opponents: tuple[str | Player, ...]
    identity: dict[str, Any]  # what must stay the same for a run to resume


def make_plan(study: Study) -> Plan:
    study = study.resolved(Path())
    games = tuple(map(Game.parse, study.game))
    sources = [read_text(Path(file), megabytes=1) for file in study.feature_files]
    custom = [tabulate(family, game) for family in study.custom for game in games]
    for file, source in zip(study.feature_files, sources, strict=True):
        custom += load_families(Path(file), source, games)
    with located("start"):
        start = _starting_weights(study.start, games, custom)
    families = study.families or tuple(dict.fromkeys(map(family_of, start.names)))
    for key, names in (("families", families), ("frozen", study.frozen), ("bounds", study.bounds)):
        with located(key):
            select(start.names, names)
    for name in study.frozen:
        if not set(select(start.names, [name])) & set(select(start.names, families)):
            raise InputError(f"frozen: {name!r} would be zero, since it is not among the families")
    if study.families == ():
        raise InputError("families: the list is empty")
    start = start.without(*set(start.nonzero()) - set(select(start.names, families)))
    with located("opponents"):
        opponents = tuple(
            text if text in (SELF, EARLIER, START) else make_player(text, games[0], study.limit)
            for text in study.opponents
        )

    identity = {
        key: value
        for key, value in study.to_dict().items()
        if key not in ("games", "start", "feature_files")
    }
    identity |= {
        "families": list(families),
        "feature files": [_digest(source) for source in sources],
        "custom families": start.custom.digest,
        "starting weights": _digest(start.nonzero()),
        "opponents": [_describe(opponent) for opponent in opponents],
        "sampler": study.sampler and type(study.sampler).__name__,
    }
    if isinstance(study.openings, str):
        identity["openings"] = _digest(read_text(Path(study.openings), MAX_MEGABYTES))
    return Plan(study, start, families, opponents, json.loads(json.dumps(identity)))


def load_families(path: Path, source: str, games: Iterable[Game]) -> list[FamilyTable]:
    """Run a user's feature file, and tabulate the families that it defines."""
    namespace: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}
    try:
        exec(compile(source, str(path), "exec"), namespace)
        families = dict.fromkeys(value for value in namespace.values() if isinstance(value, Family))
        tables = [tabulate(family, game) for family in families for game in games]
    except (Exception, SystemExit) as error:
        frames = [
            frame.lineno
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == str(path)
        ]
        line = frames[-1] if frames else getattr(error, "lineno", None)
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(
            f"{path}{f', line {line}' if line else ''}: {' '.join(cause.split())}"
        ) from None
    if not tables:
        raise InputError(f"{path}: defines no family; decorate a function with ck_engine.family")
    return tables


def _starting_weights(
    start: Weights | str, games: tuple[Game, ...], custom: list[FamilyTable]
) -> Weights:
    # A built-in's weights depend on the game, and a study of several needs those of each.
    given = [start] if isinstance(start, Weights) else [weights_for(start, game) for game in games]
    given[0].check_rules(games[0])
    redefined = {table.name for table in custom}
    carried = [
        table for table in given[0].custom if table.game in games and table.name not in redefined
    ]
    blank = Weights(games, custom=[*carried, *custom])
    return blank.replace(
        {
            name: value
            for it in reversed(given)
            for name, value in it.nonzero().items()
            if name in blank
        }
    )


def _describe(opponent: str | Player) -> str:
    if isinstance(opponent, SearchPlayer):
        switches = str(opponent.switches).replace(", selective=True", "")  # as older runs have it
        return f"{_digest(opponent.weights.nonzero())} {opponent.limit} {switches}"
    return str(opponent)


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
