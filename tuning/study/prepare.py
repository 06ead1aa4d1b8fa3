"""Reading a study's settings, once: everything that they name is opened and checked."""

import json
import logging
import time
import tomllib
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from ck_engine import Family, Game, InputError, Weights
from ck_engine.errors import located
from ck_engine.evaluation import TUPLES, FamilyTable, family_of, select, tables_of
from ck_engine.players import Player, carried_over
from ck_engine.text import checksum, read_text
from tuning.data.reading import MAX_MEGABYTES
from tuning.data.sample import Sample, read_sample
from tuning.journal import migrate
from tuning.journal.events import Stage
from tuning.journal.run import RunJournal
from tuning.journal.values import Numbers
from tuning.optimizers import LEARN_TUPLES, OPTIMIZERS
from tuning.optimizers.budget import Conditions, Fixed
from tuning.optimizers.regression import most_positions
from tuning.optimizers.space import Space
from tuning.optimizers.tunable import Tunable
from tuning.players import game_for, make_player, weights_of
from tuning.players.code import Code
from tuning.players.heuristic import heuristic_player
from tuning.players.parsing import journal_of
from tuning.players.project import Project
from tuning.study.folder import FAMILIES_NAME, start_names
from tuning.study.minutes import shapes_for
from tuning.study.own_engine import engine_of, tunable_engine
from tuning.study.parameters import read_spsa_list
from tuning.study.plan import Plan
from tuning.study.ranges import with_guesses, within
from tuning.study.searcher import starting_settings, tuned_settings
from tuning.study.settings import FROM_PYTHON, OWN_OPPONENTS, START, Study
from tuning.study.verdict import BASELINE

ALL = "all"  # among families: those that a study has by default

log = logging.getLogger(__name__)


def prepare(study: Study, out: Path | None = None) -> Plan:
    """For weights, this plays some quick games. A run in `out` keeps its families and shapes."""
    started, study = time.monotonic(), with_game(study.resolved(Path()))
    if study.minutes:
        given = "champion" if study.start is None else study.start
        study = study.replace(start=given, families=study.families or (ALL, TUPLES))
    if isinstance(study.parameters, str):
        study = study.replace(parameters=read_spsa_list(Path(study.parameters)))
    earlier = journal if out and not (journal := RunJournal(out)).is_empty else None
    if earlier and not study.families:
        study = study.replace(families=migrate.earlier_families(earlier.header) or study.families)
    games, limit = tuple(map(Game.parse, study.game)), study.limit
    folder = Path(study.engine_dir) if study.engine_dir else None
    if heuristic := study.heuristic and heuristic_player(study.heuristic, limit):
        assert not isinstance(study.parameters, str)
        study = study.replace(parameters=with_guesses(heuristic, games[0], study.parameters or {}))
    with located("opponents"):
        fixed = {
            place: Fixed({game: make_player(text, game, limit, folder) for game in games})
            for place, text in enumerate(study.opponents)
            if text not in OWN_OPPONENTS
        }
    players = {str(place): opponent.players[games[0]] for place, opponent in fixed.items()}
    identity, settings = _identity(study, players), study.to_dict()
    tunable: Tunable
    starts: dict[Game, Any]
    if isinstance(study.parameters, dict):
        make: Callable[[Numbers], Player]
        if heuristic:
            make = within(heuristic, study.parameters).with_values
        else:
            make = engine_of(study.engine, study.parameters, games[0], limit, folder)
        tunable = tunable_engine(study.parameters, make)
        starts, players["engine"] = (
            dict.fromkeys(games, tunable.origin),
            tunable.player(tunable.origin),
        )
        if heuristic:
            identity["heuristic"] = players["engine"].identity
            settings.setdefault("heuristic", None)  # a function cannot be stored
        else:
            identity["engine"] = players["engine"].identity
            identity["order of parameters"] = list(tunable.origin)
    else:
        with located("start"):
            named = _starts(study, games)
        tunable, starts = _space(study, named, identity, earlier), dict(named)
        if study.start is not None:
            settings.setdefault("start", migrate.FROM_PYTHON)
    if not (tunable.size or _learns_tuples(study)):
        raise InputError(f"everything that {study.method} can move is frozen: nothing to tune")
    start = Fixed({game: tunable.player(values) for game, values in starts.items()})
    opponents = tuple(
        start if text == START else fixed.get(place, text)
        for place, text in enumerate(study.opponents)
    )
    data = cache(partial(_examples, study, tunable)) if study.data else None
    return Plan(
        tunable=tunable,
        starts=starts,
        conditions=Conditions(games, opponents, study.openings, data),
        limit=limit,
        seed=study.seed,
        method=study.method,
        optimizer_settings=study.settings,
        function=_own_optimizer(study),
        budget=study.games,
        stages=tuple(map(Stage.of, json.loads(json.dumps(study.stages)))),
        minutes=study.minutes,
        started=started,
        confirmation_games=study.confirmation_games,
        players=players,
        identity=json.loads(json.dumps(identity)),
        settings=settings,
        study_file=_study_file(study, len(set(map(id, starts.values())))),
    )


def with_game(study: Study) -> Study:
    """A study that names no game has those for which its start was made."""
    if "game" in study.model_fields_set or not isinstance(start := study.start, str | Weights):
        return study
    if isinstance(start, str):
        with located("start"):
            if journal := journal_of(start):
                return study.replace(game=journal.header.study["game"])
            start = weights_of(start, game_for(None, start))
    return study.replace(game=start.games)


def _study_file(study: Study, distinct_starts: int) -> dict[str, Any]:
    """The settings as a run's folder has them, with the start and the families in its own files."""
    names = [f"./{name}" for name in start_names(len(study.game) if distinct_starts > 1 else 1)]
    files: dict[str, Any] = {}
    if study.start is not None:
        files["start"] = tuple(names) if names[1:] else names[0]
    if study.feature_files or study.custom:
        files["feature_files"] = (f"./{FAMILIES_NAME}",)
    return tomllib.loads(study.model_copy(update=files).to_toml())


def _own_optimizer(study: Study) -> Code | None:
    if isinstance(study.optimizer, str) and study.optimizer in OPTIMIZERS:
        return None
    with located("optimizer"):
        if str(study.optimizer).startswith(FROM_PYTHON):
            raise InputError(f"{study.method} was a Python function; pass it from Python")
        return Code(study.optimizer)


def _identity(study: Study, players: dict[str, Player]) -> dict[str, Any]:
    identity = study.to_dict()
    for key in ("games", "start", "feature_files", "engine_dir", "patience"):
        identity.pop(key, None)
    if study.minutes or study.stages:  # the journal's own plan says what may follow
        identity |= dict.fromkeys(("minutes", "stages", "confirmation_games"), "planned")
    if ":" in identity["optimizer"]:  # wherever its file is
        identity["optimizer"] = FROM_PYTHON + study.method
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


def _starts(study: Study, games: tuple[Game, ...]) -> dict[Game, Weights]:
    """The weights that the study's start plays each board with, as in a match."""
    given = BASELINE if study.start is None else study.start
    starts: dict[Game, Weights] = {}
    for place, game in enumerate(games):
        one = given[place] if isinstance(given, tuple) else given
        weights = (
            weights_of(one, game) if isinstance(one, str) else carried_over("start", one, game)
        )
        equal = (other for other in starts.values() if _is_same(other, weights))
        starts[game] = next(equal, weights.with_source({}))
    return starts


def _is_same(one: Weights, other: Weights) -> bool:
    return one.games == other.games and one.searcher == other.searcher and one == other


def _space(
    study: Study, starts: dict[Game, Weights], identity: dict[str, Any], earlier: RunJournal | None
) -> Space:
    """The weights to tune, as near to the start as fits. What defines them goes into `identity`."""
    games = tuple(starts)
    custom, sources = _custom_families(study, games)
    start = _with_tuples(study, _merged(starts, custom), earlier)
    start = start.with_searcher(starting_settings(study.searcher))
    settings = tuned_settings(study.searcher, games[0], study.limit, study.optimizers)
    if study.families == () and not settings:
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
    space = Space(origin, families, study.frozen, study.bounds, study.limit, settings)
    if space.clipped:
        log.warning(
            "Some starting weights lie outside their bounds, and start at the nearest bound: %s%s",
            ", ".join(f"{name} = {space.origin[name]:g}" for name in space.clipped[:3]),
            f" and {len(space.clipped) - 3:,} more." if len(space.clipped) > 3 else ".",
        )
    if start.searcher:
        identity["starting search settings"] = start.searcher
    return space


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


def _with_tuples(study: Study, start: Weights, earlier: RunJournal | None) -> Weights:
    """A study has the tuples that it asks for, or that suit its minutes, or those of its start."""
    asked = (settings.get("tuple_shapes") for settings in (study.settings, *study.stages))
    shapes = next(filter(None, asked), None)
    is_custom = any(table.name == TUPLES for table in start.custom)
    is_named = TUPLES in map(family_of, study.families or ()) and not is_custom
    if shapes and not (is_named or start.tuples):
        raise InputError(f'tuple_shapes: needs families = ["{ALL}", "{TUPLES}"]')
    if study.minutes:
        shapes = earlier.origin.tuples if earlier and earlier.has_weights else shapes_for(start)
    if not is_named or (start.tuples and not shapes):
        return start
    if not _learns_tuples(study):
        raise InputError(f"families: {study.optimizer} cannot learn {TUPLES}; choose optimizer td")
    with located("tuple_shapes" if shapes else "families"):
        start = start.with_tuples(shapes or True)
        for tiling in start.feature_set().tuple_family.tilings:
            tiling.check_fits()
    return start


def load_families(path: Path, games: Iterable[Game]) -> list[FamilyTable]:
    """Run a user's feature file, and tabulate the families that it defines."""
    project = Project(path)
    families = [value for value in vars(project.module).values() if isinstance(value, Family)]
    with project.running():
        tables = tables_of(dict.fromkeys(families), games)
    if not tables:
        raise InputError(f"{path}: defines no family; decorate a function with ck_engine.family")
    return tables


def _merged(starts: dict[Game, Weights], custom: list[FamilyTable]) -> Weights:
    """One set of weights for all the games. Where their starts disagree, the first one counts."""
    games, given = tuple(starts), list(starts.values())
    redefined = {table.name for table in custom}
    carried = [
        table for table in given[0].custom if table.game in games and table.name not in redefined
    ]
    tuples = given[0].tuples if given[0].tuples_fit(games[0]) else ()
    blank = Weights(games, custom=[*carried, *custom], tuples=tuples, searcher=given[0].searcher)
    if len(given) == 1 and (blank.games, blank.custom) == (given[0].games, given[0].custom):
        return blank.with_array(given[0].array + 0.0)  # spares naming the tuples; 0.0 for -0.0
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
