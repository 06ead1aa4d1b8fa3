"""Reading a study's settings, once: everything that they name is opened and checked."""

import json
import logging
import time
import tomllib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ck_engine import Family, Game, InputError, Weights
from ck_engine.errors import located
from ck_engine.evaluation import TUPLES, FamilyTable, family_of, select, tables_of
from ck_engine.players import Player
from ck_engine.text import checksum, read_text
from tuning import migrate
from tuning.data.reading import MAX_MEGABYTES
from tuning.data.sample import Sample, read_sample
from tuning.optimizers import LEARN_TUPLES, OPTIMIZERS, optimizer_with
from tuning.optimizers.objective import Objective
from tuning.optimizers.regression import most_positions
from tuning.optimizers.space import Space
from tuning.optimizers.tunable import Tunable
from tuning.players import identity_of, make_player, weights_of
from tuning.players.heuristic import heuristic_player
from tuning.players.user_code import failure, load_function, run_file
from tuning.run_journal import RunJournal, Values
from tuning.study.folder import START_NAME
from tuning.study.own_engine import engine_of, tunable_engine
from tuning.study.parameters import read_spsa_list
from tuning.study.plan import Plan
from tuning.study.ranges import with_guesses
from tuning.study.schedule import shapes_for
from tuning.study.searcher import starting_settings, tuned_settings, with_settings
from tuning.study.settings import FROM_PYTHON, OWN_OPPONENTS, START, Study
from tuning.study.verdict import BASELINE

ALL = "all"  # among families: those that a study has by default

log = logging.getLogger(__name__)


def prepare(study: Study, out: Path | None = None) -> Plan:
    """For weights, this plays some quick games. A run in `out` keeps to the families it had."""
    started, study = time.monotonic(), study.resolved(Path())
    if study.minutes:
        given = "champion" if study.start is None else study.start
        study = study.replace(start=given, families=study.families or (ALL, TUPLES))
    if isinstance(study.parameters, str):
        study = study.replace(parameters=read_spsa_list(Path(study.parameters)))
    if (
        out
        and not study.families
        and (families := migrate.earlier_families(RunJournal(out).entries))
    ):
        study = study.replace(families=families)
    games, limit = tuple(map(Game.parse, study.game)), study.limit
    folder = Path(study.engine_dir) if study.engine_dir else None
    if heuristic := study.heuristic and heuristic_player(study.heuristic, limit):
        assert not isinstance(study.parameters, str)
        study = study.replace(parameters=with_guesses(heuristic, games[0], study.parameters or {}))
    with located("opponents"):
        players = {
            str(place): make_player(text, games[0], limit, folder)
            for place, text in enumerate(study.opponents)
            if text not in OWN_OPPONENTS
        }
    identity, settings = _identity(study, players), study.to_dict()
    tunable: Tunable[Any]
    start: Values
    if heuristic and isinstance(study.parameters, dict):
        tunable = tunable_engine(study.parameters, heuristic.with_values)
        start, players["engine"] = tunable.origin, tunable.first_player
        identity["heuristic"] = players["engine"].identity
        settings.setdefault("heuristic", None)  # a function cannot be stored
    elif isinstance(study.parameters, dict):
        make = engine_of(study.engine, study.parameters, games[0], limit, folder)
        tunable = tunable_engine(study.parameters, make)
        start, players["engine"] = tunable.origin, tunable.first_player
        engine_code = identity_of(study.engine) if callable(study.engine) else ""
        identity |= {
            "engine": players["engine"].identity + engine_code,
            "order of parameters": list(start),
        }
    else:
        start, tunable = _weights_to_tune(study, games, identity)
        if isinstance(study.start, Weights):
            settings["start"] = migrate.FROM_PYTHON
    if not (tunable.size or _learns_tuples(study)):
        raise InputError(
            f"everything that {study.optimizer_name} can move is frozen: nothing to tune"
        )
    opponents = tuple(
        tunable.first_player if text == START else players.get(str(place), text)
        for place, text in enumerate(study.opponents)
    )
    optimizer, code = _optimizer(study)
    return Plan(
        tunable=tunable,
        start=start,
        optimizer_name=study.optimizer_name,
        optimizer=optimizer,
        own_optimizer=code,
        games=games,
        limit=limit,
        budget=study.games,
        stages=study.stages,
        minutes=study.minutes,
        started=started,
        seed=study.seed,
        opponents=opponents,
        openings=study.openings,
        data=partial(_examples, study, tunable) if study.data else None,
        confirmation_pairs=study.confirmation_games // 2,
        players=players,
        identity=json.loads(json.dumps(identity)),
        settings=settings,
        study_file=tomllib.loads(portable_toml(study)),
    )


def portable_toml(study: Study) -> str:
    """The study file of a run folder, where start.json has the custom families as data."""
    start = f"./{START_NAME}"
    if study.start is not None:
        study = study.model_copy(update={"start": start, "feature_files": ()})
    elif study.feature_files or study.custom:
        study = study.model_copy(update={"feature_files": (start,)})
    return study.to_toml()


def _optimizer(study: Study) -> tuple[Callable[[Objective], object], str | None]:
    """The optimizer with its settings, and the identity of its code if it is the user's."""
    optimize = optimizer_with(study.optimizer, study.settings)
    if isinstance(study.optimizer, str) and study.optimizer in OPTIMIZERS:
        return optimize, None
    with located("optimizer"):
        if str(study.optimizer).startswith(FROM_PYTHON):
            raise InputError(f"{study.optimizer_name} was a Python function; pass it from Python")
        function = study.optimizer if callable(study.optimizer) else load_function(study.optimizer)
    return partial(optimize, function=function), identity_of(function)


def _identity(study: Study, players: dict[str, Player]) -> dict[str, Any]:
    identity = study.to_dict()
    for key in ("games", "start", "feature_files", "engine_dir", "patience"):
        identity.pop(key, None)
    if study.minutes or study.stages:  # the journal's own plan says what may follow
        identity |= dict.fromkeys(("minutes", "stages", "confirmation_games"), "planned")
    if ":" in identity["optimizer"]:  # wherever its file is
        identity["optimizer"] = FROM_PYTHON + study.optimizer_name
    for place, player in players.items():
        identity["opponents"][int(place)] = player.identity
    sampler = study.settings.get("sampler")
    identity.setdefault("sampler", sampler and type(sampler).__name__)
    identity.setdefault("search", "families")
    if isinstance(study.openings, str):
        identity["openings"] = _file_digest(study.openings)
    if study.data:
        with located("data"):
            identity["data"] = list(map(_file_digest, study.data))
    return identity


def _examples(study: Study, space: Any) -> Sample:
    """The study's data, thinned if a fit could not hold it all."""
    most = int(most_positions(space))
    with located("data"):
        return read_sample(study.data, space.origin, input_format=study.data_format, most=most)[0]


def _weights_to_tune(
    study: Study, games: tuple[Game, ...], identity: dict[str, Any]
) -> tuple[Weights, Space]:
    """The start as given, and the space around it. What defines them is added to `identity`."""
    custom, sources = _custom_families(study, games)
    with located("start"):
        start = _starting_weights(BASELINE if study.start is None else study.start, games, custom)
    start = _with_tuples(study, start).with_searcher(starting_settings(study.searcher))
    if study.families == () and not tuned_settings(study.searcher):
        raise InputError("families: the list is empty")
    families: tuple[str, ...] = ()
    for name in (ALL,) if study.families is None else study.families:
        families += tuple(dict.fromkeys(map(family_of, start.names))) if name == ALL else (name,)
    if start.tuples:  # which `all` may have named too
        families = tuple(dict.fromkeys(families))
    for key, names in (("families", families), ("frozen", study.frozen), ("bounds", study.bounds)):
        with located(key):
            select(start.names, names)
    origin = start
    if study.start is None and families:  # then the families are the whole evaluation
        used = set(select(start.names, families))
        origin = start.without(*set(start.nonzero()) - used)
        for name in study.frozen:
            if used.isdisjoint(select(start.names, [name])):
                raise InputError(
                    f"frozen: {name!r} would be zero, as it is not among the families; add it to "
                    "families"
                )
    identity |= {
        "families": families,
        "feature files": list(map(_digest, sources)),
        "custom families": origin.custom.digest,
        "starting weights": _digest(origin.nonzero()),
    }
    space = Space(origin, families, study.frozen, study.bounds, study.limit)
    if space.clipped:
        log.warning(
            "Some starting weights lie outside their bounds, and start at the nearest bound: %s%s",
            ", ".join(f"{name} = {space.origin[name]:g}" for name in space.clipped[:3]),
            f" and {len(space.clipped) - 3:,} more." if len(space.clipped) > 3 else ".",
        )
    if start.searcher:
        identity["starting search settings"] = start.searcher
    return start, with_settings(space, study.searcher, study.optimizers)


def _custom_families(study: Study, games: tuple[Game, ...]) -> tuple[list[FamilyTable], list[str]]:
    """The study's own families as tables, and the source of each Python file that defines some."""
    tables, sources = tables_of(study.custom, games), []
    for path in map(Path, study.feature_files):
        if path.suffix.lower() == ".json":
            tables += Weights.load(path).custom
        else:
            sources.append(read_text(path, megabytes=1))
            tables += load_families(path, games)
    return [table for table in tables if table.game in games], sources


def _learns_tuples(study: Study) -> bool:
    return any(optimizer in LEARN_TUPLES for optimizer in study.optimizers)


def _with_tuples(study: Study, start: Weights) -> Weights:
    """A study has the tuples that it asks for, or else those of its start."""
    asked = (settings.get("tuple_shapes") for settings in (study.settings, *study.stages))
    shapes = next(filter(None, asked), None)
    is_custom = any(table.name == TUPLES for table in start.custom)
    is_named = TUPLES in map(family_of, study.families or ()) and not is_custom
    if shapes and not is_named:
        raise InputError(f'tuple_shapes: needs families = ["{ALL}", "{TUPLES}"]')
    if not is_named or (start.tuples and not shapes):
        return start
    if not _learns_tuples(study):
        raise InputError(f"families: {study.optimizer} cannot learn {TUPLES}; choose optimizer td")
    with located("tuple_shapes" if shapes else "families"):
        start = start.with_tuples(shapes or (shapes_for(start.game) if study.minutes else True))
        for tiling in start.feature_set().tuple_family.tilings:
            tiling.check_fits()
    return start


def load_families(path: Path, games: Iterable[Game]) -> list[FamilyTable]:
    """Run a user's feature file, and tabulate the families that it defines."""
    families = dict.fromkeys(
        value for value in run_file(path).values() if isinstance(value, Family)
    )
    try:
        tables = tables_of(families, games)
    except Exception as error:
        raise failure(error, str(path)) from None
    if not tables:
        raise InputError(f"{path}: defines no family; decorate a function with ck_engine.family")
    return tables


def _starting_weights(
    start: Weights | str, games: tuple[Game, ...], custom: list[FamilyTable]
) -> Weights:
    # A built-in's weights depend on the game, and a study of several needs those of each.
    given = [start] if isinstance(start, Weights) else [weights_of(start, game) for game in games]
    given[0].check_rules(games[0])
    redefined = {table.name for table in custom}
    carried = [
        table for table in given[0].custom if table.game in games and table.name not in redefined
    ]
    tuples = given[0].tuples if given[0].tuples_fit(games[0]) else ()
    blank = Weights(games, custom=[*carried, *custom], tuples=tuples, searcher=given[0].searcher)
    return blank.replace(
        {
            name: value
            for weights in reversed(given)
            for name, value in weights.nonzero().items()
            if name in blank
        }
    )


def _file_digest(path: str) -> str:
    return _digest(read_text(Path(path), MAX_MEGABYTES, errors="surrogateescape"))


def _digest(content: object) -> str:
    return checksum(json.dumps(content, sort_keys=True).encode())
