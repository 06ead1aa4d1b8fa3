"""A study's settings, from Python or from a TOML file."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from ck_engine import Family, Game, InputError, Limit, Weights
from ck_engine.errors import located, quoted, unknown
from ck_engine.evaluation import FamilyTable
from ck_engine.players import built_in_name, parse_spec
from ck_engine.text import lowercase_keys, parse_seconds, read_text, split_options
from tuning.arena.openings import parse_openings
from tuning.journal import migrate
from tuning.journal.moving import moved
from tuning.optimizers import AUTO, FIT_DATA, LEARN_TUPLES, OPTIMIZERS, TRAINERS, settings_of
from tuning.optimizers.budget import EARLIER, SELF
from tuning.optimizers.settings import Count, as_count, as_word
from tuning.players import FORM, HEURISTIC_FORM, one_limit
from tuning.players.heuristic import USUAL_LIMIT
from tuning.players.user_code import FUNCTION_FORM, name_of
from tuning.study.messages import MAX_MEGABYTES, line_of_key, one_line
from tuning.study.parameters import checked_tables
from tuning.study.plan import MIN_GAMES
from tuning.study.searcher import SearcherTable, checked_searcher

FORMAT = 1
MAX_GAMES = 100_000_000
LIMIT_KEYS = ("depth", "nodes", "time")
FROM_PYTHON = "python:"  # before the name of a function that no file can name
START = "start"  # as an opponent
OWN_OPPONENTS = (SELF, EARLIER, START)
_WEIGHTS_KEYS = ("families", "feature_files", "custom", "start", "frozen", "bounds", "data")
_BUDGET_KEYS = ("games", "minutes", "stages")
_ENGINE_KEYS = ("engine", "engine_dir", "parameters")
_MAX_ITEMS = 5000
_FEWEST_STAGE_GAMES = 40
# Words that people reach for, which a spelling match would not find.
_MEANT = {
    "budget": "games",
    "opponent": "opponents",
    "freeze": "frozen",
    "features": "families",
    "method": "optimizer",
}


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | Path | Game | Family) else value


def _each(convert: Callable[[Any], Any]) -> BeforeValidator:
    """For a list, which may be given as its only item."""

    def convert_all(value: Any) -> Any:
        items = _as_list(value)
        return [convert(item) for item in items] if isinstance(items, list | tuple) else value

    return BeforeValidator(convert_all)


def _optimizer(value: Any) -> Any:
    if callable(value) or FUNCTION_FORM.fullmatch(str(value)) or str(value).startswith(FROM_PYTHON):
        return _text(value)
    if as_word(str(value)) not in OPTIMIZERS:
        error = unknown("optimizer", str(value), OPTIMIZERS)
        raise InputError(f"{error} (or name a function of your own, like mine.py:search)")
    return as_word(value)


def _stage(table: Any) -> Any:
    """A stage is checked as a small study of its own."""
    if not isinstance(table, Mapping):
        raise InputError('each must be a table, like { optimizer = "td", games = 100_000 }')
    table = lowercase_keys(list(table.items()))
    for key in table.keys() & Study.model_fields.keys() - {"optimizer", "games", "depth"}:
        raise InputError(f"{key} belongs to the whole study, not to a stage")
    games, stage = as_count(table.pop("games", None)), Study(**table)
    least = MIN_GAMES if stage.optimizer == AUTO else _FEWEST_STAGE_GAMES
    if stage.optimizer not in OPTIMIZERS or not (
        type(games) is int and least <= games <= MAX_GAMES
    ):
        raise InputError(f"each needs its games ({least} or more) and a built-in optimizer")
    if stage.depth and stage.optimizer in LEARN_TUPLES:
        raise InputError(f"{stage.optimizer} takes a lookahead, not a depth")
    depth = {"depth": stage.depth} if stage.depth else {}
    return {"optimizer": stage.optimizer, "games": games, **depth, **stage.settings}


def _engine(value: Any) -> Any:
    if not (value is None or callable(value) or FORM.fullmatch(str(value))):
        raise InputError(
            f"must be a protocol and a command, like connectk:python3 mine.py, not {quoted(value)}"
        )
    return _text(value)


def _heuristic(value: Any) -> Any:
    if isinstance(value, str) and (found := HEURISTIC_FORM.fullmatch(value)) and not found[2]:
        value = found[1]
    if not (value is None or callable(value) or FUNCTION_FORM.fullmatch(str(value))):
        raise InputError(
            f"must be a file and a function, like mine.py:evaluate, not {quoted(value)}"
        )
    return _text(value)


def _parameters(value: Any, context: ValidationInfo) -> Any:
    """A heuristic's tables may lack keys, so they are checked once the rest has been guessed."""
    is_partial = context.data.get("heuristic") and isinstance(value, Mapping)
    return value if is_partial else checked_tables(value)


def _text(value: Any) -> Any:
    return str(value).strip() if isinstance(value, str | Path) else value


def _flat_bounds(value: Any, prefix: str = "") -> Any:
    """TOML reads the unquoted key gap.missing1 as a table within a table."""
    if not isinstance(value, Mapping) or prefix.count(".") > 10:
        return value
    pairs: list[tuple[str, Any]] = []
    for key, item in value.items():
        nested = _flat_bounds(item, f"{prefix}{key}.")
        pairs += nested.items() if isinstance(nested, Mapping) else [(f"{prefix}{key}", item)]
    return lowercase_keys(pairs)


Text = Annotated[str, BeforeValidator(_text)]
Names = Annotated[tuple[str, ...], _each(as_word), Field(max_length=_MAX_ITEMS)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list), Field(max_length=64)]


class Study(BaseModel):
    """What to tune and how. docs/tuning-weights.md explains every setting.

    Any key that is not listed here is a setting of the optimizer.

    >>> study = Study(game="9x7k5", optimizer="spsa", games=10_000, frozen=["paths"])
    >>> study.replace(seed=1).seed, str(study.limit)
    (1, 'depth 4')
    """

    model_config = ConfigDict(frozen=True, extra="allow", arbitrary_types_allowed=True)

    game: Annotated[
        tuple[str, ...],
        _each(lambda game: str(Game.parse(game))),
        Field(min_length=1, max_length=16),
    ] = ("7x6k4",)
    optimizer: Annotated[Any, BeforeValidator(_optimizer)] = "auto"
    games: Count = Field(12_000, ge=MIN_GAMES, le=MAX_GAMES)
    minutes: float | None = Field(None, ge=0.05, le=100_000)
    stages: Annotated[tuple[dict[str, Any], ...], _each(_stage), Field(max_length=100)] = ()
    seed: Count = Field(0, ge=0, lt=2**31)
    depth: Count | None = None
    nodes: Count | None = None
    time: Annotated[float, BeforeValidator(parse_seconds)] | None = None
    families: Names | None = None
    feature_files: Texts = ()
    custom: Annotated[
        tuple[InstanceOf[Family] | InstanceOf[FamilyTable], ...], BeforeValidator(_as_list)
    ] = ()
    start: Weights | Text | tuple[Weights | Text, ...] | None = None
    frozen: Names = ()
    bounds: Annotated[
        dict[str, tuple[float, float]], BeforeValidator(_flat_bounds), Field(max_length=_MAX_ITEMS)
    ] = {}
    searcher: Annotated[SearcherTable | None, BeforeValidator(checked_searcher)] = None
    opponents: Texts = ()
    openings: Annotated[int | str | None, BeforeValidator(parse_openings)] = None
    confirmation_games: Count = Field(2000, ge=0, le=200_000)
    data: Texts = ()
    data_format: Annotated[str, BeforeValidator(as_word)] | None = None
    engine: Annotated[Any, BeforeValidator(_engine)] = None
    engine_dir: Text | None = None
    heuristic: Annotated[Any, BeforeValidator(_heuristic)] = None
    parameters: Annotated[dict[str, dict[str, Any]] | str | None, BeforeValidator(_parameters)] = (
        None
    )

    def __init__(self, /, **given: Any) -> None:
        fields = {key: value for key, value in given.items() if key in Study.model_fields}
        try:
            super().__init__(**fields, **_optimizer_settings(given))
        except ValidationError as error:
            raise one_line(error) from None
        if self.stages:  # the class is frozen, and this is no setting of the user's
            vars(self)["games"] = sum(stage["games"] for stage in self.stages)

    @model_validator(mode="after")
    def _check_together(self) -> "Study":
        games = list(map(Game.parse, self.game))
        if len({game.rules for game in games}) > 1:
            raise InputError("game: all games of a study must have the same rules")
        one_limit(games[0], self.depth, self.nodes, self.time)
        for name, (low, high) in self.bounds.items():
            if not (low <= high and low < 1e100 and high > -1e100):
                raise InputError(f"bounds: {quoted(name)} must be [low, high], not [{low}, {high}]")
        if len(games) > 1 and self.optimizer in LEARN_TUPLES:
            raise InputError(f"game: {self.optimizer} learns one game at a time")
        if self.opponents and self.optimizer in TRAINERS:
            raise InputError(f"opponents: {self.optimizer} learns from self-play only")
        if self.data and self.optimizer not in FIT_DATA:
            raise InputError(
                f"data: {self.optimizer} learns from games only; use regression or auto"
            )
        if isinstance(self.start, tuple) and len(self.start) != len(games):
            raise InputError("start: must be one player, or a list with one for each game")
        if self.data_format and not self.data:
            raise InputError("data_format: there is no data; set data, or remove data_format")
        if self.confirmation_games == 1:
            raise InputError("confirmation_games: must be 0, or at least one pair (2 games)")
        if self.minutes or self.stages:
            self._check_stages()
        if self.own_player:
            self._check_engine()
        elif keys := self._given(_ENGINE_KEYS):
            raise InputError(f"{keys[0]}: needs an engine, like connectk:python3 mine.py")
        return self

    def _check_stages(self) -> None:
        key = "minutes" if self.minutes else "stages"
        others = self._given(("engine", "heuristic", "opponents", "data", *self.settings))
        if self.minutes and self.stages:
            others.append("stages")
        if "games" in self.model_fields_set:
            others.append("games")
        if self.optimizer != AUTO:
            others.append("optimizer")
        if len(self.game) > 1:
            others.append("several games")
        if others:
            raise InputError(f"{key}: cannot be combined with {others[0]}")

    def _check_engine(self) -> None:
        if self.engine and self.heuristic:
            raise InputError("heuristic: a study tunes an engine or a heuristic, not both")
        if self.engine and not self.parameters:
            raise InputError("engine: needs [parameters] to tune")
        if keys := self._given((*_WEIGHTS_KEYS, "search", "searcher")):
            raise InputError(f"{keys[0]}: applies to weights, not to an engine's parameters")
        if self.optimizer in TRAINERS:
            raise InputError(f"optimizer: {self.optimizer} needs features, which only weights have")
        keys = self._given(("depth", "nodes"))
        if keys and isinstance(self.engine, str) and not self.opponents:
            raise InputError(
                f"{keys[0]}: an outside engine takes only a time; set any other limit in its "
                "command"
            )

    def _given(self, keys: tuple[str, ...]) -> list[str]:
        return [key for key in keys if getattr(self, key, None) not in (None, (), {})]

    @classmethod
    def of(cls, study: "Study | str | Path | None") -> "Study":
        """The study itself, the one in a file at this path, or the built-in one for None."""
        if not isinstance(study, Study | str | Path | None):
            raise InputError(f"a study is a tuning.Study or a file's path, not {quoted(study)}")
        return cls.load(study) if isinstance(study, str | Path) else study or cls()

    @classmethod
    def load(cls, path: str | Path) -> "Study":
        """Read a study file. Paths in it count from the file's folder."""
        path = Path(path)
        text = read_text(path, MAX_MEGABYTES)
        try:
            settings = lowercase_keys(list(tomllib.loads(text).items()))
            migrate.study_file(settings := moved(settings, path.parent), path)
            if (version := settings.pop("format", FORMAT)) != FORMAT:
                raise InputError(
                    f"format: {quoted(version)} is not known to this release, which reads format "
                    f"{FORMAT}"
                )
            study = cls(**settings)
        except RecursionError:
            raise InputError(f"{path}: nested too deeply") from None
        except InputError as error:
            raise InputError(f"{path}{line_of_key(text, str(error))}: {error}") from None
        except ValueError as error:
            hint = "; replace its no-break spaces" if "\xa0" in text else ""
            raise InputError(f"{path}: not valid TOML: {str(error)[:200]}{hint}") from None
        with located(path):
            return study.resolved(path.parent)

    @property
    def limit(self) -> Limit:
        if self.heuristic and not self._given(LIMIT_KEYS):
            return USUAL_LIMIT
        return one_limit(Game.parse(self.game[0]), self.depth, self.nodes, self.time)

    @property
    def method(self) -> str:
        """The name of the optimizer or of the user's function, or those of the stages."""
        names = (
            name_of(optimizer) if callable(optimizer) else optimizer.rpartition(":")[2].strip()
            for optimizer in self.optimizers
        )
        return " + ".join(dict.fromkeys(names))

    @property
    def own_player(self) -> Any:
        """The `engine` or the `heuristic`. None in a study of weights."""
        return self.engine or self.heuristic

    @property
    def optimizers(self) -> list[Any]:
        """The optimizer, or that of each stage."""
        if self.minutes:
            return ["regression", "td"]
        return [stage["optimizer"] for stage in self.stages] or [self.optimizer]

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the optimizer's own settings that were given."""
        return self.model_extra or {}

    def replace(self, /, **settings: Any) -> "Study":
        """A copy with some settings changed. A new search limit or budget replaces the old one.

        Given only more `games`, a study in stages repeats its last stage for the difference. Given
        fewer, it shortens all its stages.
        """
        kept = {key: value for key, value in self if key in self.model_fields_set}
        dropped: tuple[str, ...] = LIMIT_KEYS if settings.keys() & set(LIMIT_KEYS) else ()
        if self.stages and settings.keys() & {"optimizer", *_BUDGET_KEYS} == {"games"}:
            settings["stages"] = self._stages_for(Study(games=settings.pop("games")).games)
        if settings.keys() & set(_BUDGET_KEYS):
            dropped += _BUDGET_KEYS
        return Study(**{key: kept[key] for key in kept if key not in dropped} | settings)

    def _stages_for(self, games: int) -> list[dict[str, Any]]:
        if games > self.games:
            return [*self.stages, self.stages[-1] | {"games": games - self.games}]
        shares = (stage["games"] * games // self.games for stage in self.stages)
        return [
            stage | {"games": max(share, min(stage["games"], MIN_GAMES))}
            for stage, share in zip(self.stages, shares, strict=True)
        ]

    def resolved(self, folder: Path) -> "Study":
        """A copy whose paths are absolute, counted from `folder`."""

        def path(text: str) -> str:
            return str(folder.absolute() / (Path(text).expanduser() if text[:2] == "~/" else text))

        def player(text: str) -> str:
            if text.lower() in OWN_OPPONENTS:
                return text.lower()
            if HEURISTIC_FORM.fullmatch(text):
                return "heuristic:" + path(text.partition(":")[2].strip())
            is_path = re.search(r"[/\\.]", text) or os.path.exists(folder / text.partition("@")[0])
            if not is_path or FORM.fullmatch(text) or built_in_name(parse_spec(text).name):
                return text
            return path(text)

        paths: dict[str, Any] = {
            "feature_files": tuple(map(path, self.feature_files)),
            "data": tuple(map(path, self.data)),
            "opponents": tuple(map(player, self.opponents)),
        }
        for key, resolve in (("start", player), ("openings", path), ("parameters", path)):
            if isinstance(value := getattr(self, key), str):
                paths[key] = resolve(value)
        if isinstance(self.start, tuple):
            paths["start"] = tuple(
                player(one) if isinstance(one, str) else one for one in self.start
            )
        for key in ("optimizer", "heuristic"):
            if found := FUNCTION_FORM.fullmatch(str(getattr(self, key))):
                paths[key] = f"{path(found[1])}:{found[2]}"
        if isinstance(self.engine, str):
            paths["engine_dir"] = path(self.engine_dir or ".")
        return self.model_copy(update=paths)

    def to_dict(self) -> dict[str, Any]:
        """The settings that a file can hold. For weights, the search limit is spelled out."""
        objects = {"optimizer", "custom", "start", "engine", "heuristic", "sampler", "bounds"}
        settings = self.model_dump(mode="json", exclude=objects, exclude_none=True)
        is_named = isinstance(self.optimizer, str)
        settings["optimizer"] = self.optimizer if is_named else FROM_PYTHON + self.method
        for key in ("data", "stages"):
            if not settings[key]:
                del settings[key]
        if self.minutes or self.stages:
            del settings["games"]
        for key in ("start", "engine", "heuristic", "sampler"):
            if isinstance(value := getattr(self, key, None), str):
                settings[key] = value
        if isinstance(self.start, tuple) and all(isinstance(one, str) for one in self.start):
            settings["start"] = list(self.start)
        if not self.engine:
            settings |= {key: value for key, value in vars(self.limit).items() if value}
        if self.own_player:
            return {key: value for key, value in settings.items() if key not in _WEIGHTS_KEYS}
        return settings | {"bounds": {name: list(pair) for name, pair in self.bounds.items()}}

    def to_toml(self) -> str:
        return tomli_w.dumps({"format": FORMAT, **self.to_dict()})


def _optimizer_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those keys of a study that are its optimizer's, checked by the optimizer's own class."""
    own = {
        key: value
        for key, value in given.items()
        if key not in Study.model_fields and value is not None
    }
    if not own:
        return {}
    with located("optimizer"):
        name = _optimizer(given.get("optimizer", "auto"))
    for key in own:
        if key not in keys_of(name):
            raise _misplaced(key, name)
    checked = settings_of(name)(**own)
    return {key: getattr(checked, key) for key in own}


def optimizer_keys(optimizer: Any) -> dict[str, Any]:
    """The study's keys that `--optimizer` or a race's entrant stands for."""
    if hasattr(optimizer, "sample_independent"):
        return {"optimizer": "optuna", "sampler": optimizer}
    if not isinstance(optimizer, str) or FUNCTION_FORM.fullmatch(optimizer) or "@" not in optimizer:
        return {"optimizer": optimizer}
    name, _, options = optimizer.rpartition("@")
    return lowercase_keys([("optimizer", name), *split_options(options)])


def keys_of(optimizer: object) -> list[str]:
    return list(settings_of(optimizer).model_fields)


def _misplaced(key: str, optimizer: str) -> InputError:
    if key in _MEANT:
        return InputError(f"unknown key {key!r}; did you mean {_MEANT[key]!r}?")
    if owners := [name for name in (*OPTIMIZERS, "your own") if key in keys_of(name)]:
        return InputError(f"{key}: {optimizer} has no such setting; it is for {', '.join(owners)}")
    return unknown("key", key, [*Study.model_fields, *keys_of(optimizer)])
