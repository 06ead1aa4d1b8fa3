"""A study with everything that it names opened and checked, before any game is played."""

import hashlib
import json
import logging
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ck_engine import Family, Game, InputError, Limit, Weights
from ck_engine.errors import located
from ck_engine.evaluation import TUPLES, FamilyTable, family_of, select, tabulate
from ck_engine.players import Player, SearchPlayer, stored_weights
from ck_engine.text import read_text
from tuning.data.examples import Examples, examples
from tuning.data.reading import MAX_MEGABYTES
from tuning.optimizers import optimizer_class
from tuning.optimizers.regression import most_positions
from tuning.optimizers.space import Space
from tuning.optimizers.tunable import Numbers, Tunable
from tuning.players.outside import OutsidePlayer
from tuning.players.parsing import fingerprint, make_player
from tuning.study.config import OWN_OPPONENTS, Study
from tuning.study.engine import knobs_of
from tuning.study.parameters import read_spsa_list

ALL = "all"  # among families: those that a study has by default

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    study: Study
    games: tuple[Game, ...]
    limit: Limit
    start: Weights | Numbers
    families: tuple[str, ...]
    opponents: tuple[str | Player, ...]
    identity: dict[str, Any]  # what must stay the same for a run to resume

    @property
    def fixed_opponents(self) -> list[Player]:
        return [it for it in self.opponents if isinstance(it, Player)]

    def examples(self, space: Space) -> Examples:
        """The study's data, thinned if a fit could not hold it all."""
        study, most = self.study, int(most_positions(space))
        with located("data"):
            return examples(
                study.data, weights=space.origin, input_format=study.data_format, most=most
            )

    def tunable(self) -> Tunable[Any]:
        """For weights, this plays some quick games."""
        study = self.study
        if not isinstance(self.start, Weights):
            return knobs_of(study)
        space = Space(self.start, self.families, study.frozen, study.bounds, self.limit)
        if space.clipped:
            log.warning(
                "Some starting weights lie outside their bounds, and start at the nearest: %s%s",
                ", ".join(f"{name} = {space.origin[name]:g}" for name in space.clipped[:3]),
                f" and {len(space.clipped) - 3:,} more." if len(space.clipped) > 3 else ".",
            )
        return space


def make_plan(study: Study) -> Plan:
    study = study.resolved(Path())
    if isinstance(study.parameters, str):
        study = study.replace(parameters=read_spsa_list(Path(study.parameters)))
    games, limit = tuple(map(Game.parse, study.game)), study.limit
    folder = Path(study.engine_dir) if study.engine_dir else None
    with located("opponents"):
        opponents = tuple(
            text if text in OWN_OPPONENTS else make_player(text, games[0], limit, folder)
            for text in study.opponents
        )
    identity = study.to_dict()
    for key in ("games", "start", "feature_files", "engine_dir"):
        identity.pop(key, None)
    identity |= {
        "opponents": list(map(_describe, opponents)),
        "search": study.search,
        "sampler": identity.get("sampler", study.sampler and type(study.sampler).__name__),
    }
    if isinstance(study.openings, str):
        identity["openings"] = _digest(read_text(Path(study.openings), MAX_MEGABYTES))
    if study.data:
        with located("data"):
            identity["data"] = [_digest(read_text(Path(it), MAX_MEGABYTES)) for it in study.data]
    start: Weights | Numbers
    if study.engine:
        knobs = knobs_of(study)
        start, families = knobs.origin, tuple[str, ...]()
        identity["engine"] = fingerprint(knobs.player(start))
        identity["order of parameters"] = list(start)
    else:
        sources = [read_text(Path(file), megabytes=1) for file in study.feature_files]
        start, families = _weights_to_tune(study, games, sources)
        identity |= {
            "families": families,
            "feature files": [_digest(source) for source in sources],
            "custom families": start.custom.digest,
            "starting weights": _digest(start.nonzero()),
        }
    return Plan(study, games, limit, start, families, opponents, json.loads(json.dumps(identity)))


def _weights_to_tune(
    study: Study, games: tuple[Game, ...], sources: list[str]
) -> tuple[Weights, tuple[str, ...]]:
    """The starting weights, and the families or prefixes that may be other than zero."""
    custom = [tabulate(family, game) for family in study.custom for game in games]
    for file, source in zip(study.feature_files, sources, strict=True):
        custom += load_families(Path(file), source, games)
    with located("start"):
        start = _starting_weights(study.start, games, custom)
    start = _with_tuples(study, start)
    if study.families == ():
        raise InputError("families: the list is empty")
    families: tuple[str, ...] = ()
    for name in study.families or (ALL,):
        families += tuple(dict.fromkeys(map(family_of, start.names))) if name == ALL else (name,)
    if start.tuples:  # which `all` may have named too
        families = tuple(dict.fromkeys(families))
    for key, names in (("families", families), ("frozen", study.frozen), ("bounds", study.bounds)):
        with located(key):
            select(start.names, names)
    used = set(select(start.names, families))
    for name in study.frozen:
        if used.isdisjoint(select(start.names, [name])):
            raise InputError(f"frozen: {name!r} would be zero, since it is not among the families")
    return start.without(*set(start.nonzero()) - used), families


def _with_tuples(study: Study, start: Weights) -> Weights:
    """A study has the tuples that it asks for, or else those of its start."""
    shapes = study.settings.get("tuple_shapes")
    is_custom = any(table.name == TUPLES for table in start.custom)
    is_listed = TUPLES in map(family_of, study.families or ()) and not is_custom
    if shapes and not is_listed:
        raise InputError(f'tuple_shapes: needs families = ["{ALL}", "{TUPLES}"]')
    if not is_listed or (start.tuples and not shapes):
        return start
    if not optimizer_class(study.optimizer).tunes_tuples:
        raise InputError(f"families: {study.optimizer} cannot learn {TUPLES}; choose optimizer td")
    with located("tuple_shapes" if shapes else "families"):
        start = start.with_tuples(shapes or True)
        for tiling in start.feature_set().tuple_family.tilings:
            tiling.check_fits()
    return start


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
    given = (
        [start] if isinstance(start, Weights) else [stored_weights(start, game) for game in games]
    )
    given[0].check_rules(games[0])
    redefined = {table.name for table in custom}
    carried = [
        table for table in given[0].custom if table.game in games and table.name not in redefined
    ]
    tuples = given[0].tuples if given[0].tuples_fit(games[0]) else ()
    blank = Weights(games, custom=[*carried, *custom], tuples=tuples)
    return blank.replace(
        {
            name: value
            for it in reversed(given)
            for name, value in it.nonzero().items()
            if name in blank
        }
    )


def _describe(opponent: str | Player) -> str:
    if isinstance(opponent, OutsidePlayer):
        return opponent.description
    if isinstance(opponent, SearchPlayer):
        switches = str(opponent.switches).replace(", selective=True", "")  # as older runs have it
        return f"{_digest(opponent.weights.nonzero())} {opponent.limit} {switches}"
    return str(opponent)


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
