"""A study's settings, from Python or from a TOML file."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ck_engine import Family, Game, InputError, Limit, Weights
from ck_engine.errors import located, quoted, unknown
from ck_engine.players import built_in_name, parse_spec
from ck_engine.text import line_of, lowercase_keys, parse_count, parse_seconds, read_text
from tuning.arena.outside import FORM
from tuning.arena.players import one_limit
from tuning.optimizers import EARLIER, OPTIMIZERS, SELF, START

FORMAT = 1
MIN_GAMES, MAX_GAMES = 100, 100_000_000
LIMIT_KEYS = ("depth", "nodes", "time")
_MAX_MEGABYTES = 1
_MAX_ITEMS = 5000
# Words that people reach for, which a spelling match would not find.
_MEANT = {
    "budget": "games",
    "opponent": "opponents",
    "freeze": "frozen",
    "features": "families",
    "method": "optimizer",
}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | Path | Game | Family) else value


def _names(value: Any) -> Any:
    return (
        [item.strip().lower() if isinstance(item, str) else item for item in _listed(value)]
        if isinstance(_listed(value), list | tuple)
        else value
    )


def _games(value: Any) -> Any:
    return (
        [str(Game.parse(item)) for item in _listed(value)]
        if isinstance(_listed(value), list | tuple)
        else value
    )


def _count(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError("must be a number, not true or false")
    return parse_count(value, "it") if isinstance(value, str) else value


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _optimizer(value: Any) -> Any:
    if _word(str(value)) not in OPTIMIZERS:
        raise unknown("optimizer", str(value), OPTIMIZERS)
    return _word(value)


def _text(value: Any) -> Any:
    return str(value).strip() if isinstance(value, str | Path) else value


def _openings(value: Any) -> Any:
    return (
        _count(value) if isinstance(value, bool) or str(value).strip().isdecimal() else _text(value)
    )


def _flat_bounds(value: Any, prefix: str = "") -> Any:
    """TOML reads the unquoted key gap.missing1 as a table within a table."""
    if not isinstance(value, Mapping) or prefix.count(".") > 10:
        return value
    pairs: list[tuple[str, Any]] = []
    for key, item in value.items():
        nested = _flat_bounds(item, f"{prefix}{key}.")
        pairs += nested.items() if isinstance(nested, Mapping) else [(f"{prefix}{key}", item)]
    return lowercase_keys(pairs)


Count = Annotated[int, BeforeValidator(_count)]
Text = Annotated[str, BeforeValidator(_text)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names), Field(max_length=_MAX_ITEMS)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed), Field(max_length=64)]


class Study(BaseModel):
    """What to tune and how. docs/studies.md explains every setting.

    >>> study = Study(game="9x7k5", optimizer="spsa", games=10_000, frozen=["paths"])
    >>> study.replace(seed=1).seed, str(study.limit)
    (1, 'depth 4')
    """

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)

    game: Annotated[
        tuple[str, ...], BeforeValidator(_games), Field(min_length=1, max_length=16)
    ] = ("7x6k4",)
    optimizer: Annotated[str, BeforeValidator(_optimizer)] = "auto"
    games: Count = Field(12_000, ge=MIN_GAMES, le=MAX_GAMES)
    seed: Count = Field(0, ge=0, lt=2**31)
    depth: Count | None = None
    nodes: Count | None = None
    time: Annotated[float, BeforeValidator(parse_seconds)] | None = None
    families: Names | None = None
    feature_files: Texts = ()
    custom: Annotated[tuple[Family, ...], BeforeValidator(_listed)] = ()
    start: Weights | Text = "winpaths"
    frozen: Names = ()
    bounds: Annotated[
        dict[str, tuple[float, float]], BeforeValidator(_flat_bounds), Field(max_length=_MAX_ITEMS)
    ] = {}
    opponents: Texts = ()
    openings: Annotated[int | str | None, BeforeValidator(_openings)] = None
    confirmation_games: Count = Field(2000, ge=0, le=200_000)
    step: float | None = Field(None, gt=0, le=100)
    population: Count | None = Field(None, ge=4, le=10_000)
    regularization: float | None = Field(None, ge=1e-3, le=1e9)
    search: Annotated[Literal["families", "weights"], BeforeValidator(_word)] = "families"
    sampler: Any = None

    def __init__(self, /, **settings: Any) -> None:
        for key in settings.keys() - type(self).model_fields.keys():
            if key in _MEANT:
                raise InputError(f"unknown key {key!r}; did you mean {_MEANT[key]!r}?")
            raise unknown("key", key, type(self).model_fields)
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise _one_line(error) from None

    @model_validator(mode="after")
    def _check_together(self) -> "Study":
        games = list(map(Game.parse, self.game))
        if len({game.rules for game in games}) > 1:
            raise InputError("game: all games of a study must have the same rules")
        one_limit(games[0], self.depth, self.nodes, self.time)
        for name, (low, high) in self.bounds.items():
            if not (low <= high and low < 1e100 and high > -1e100):
                raise InputError(f"bounds: {quoted(name)} must be [low, high], not [{low}, {high}]")
        if self.opponents and self.optimizer == "regression":
            raise InputError("opponents: regression learns from self-play only")
        if self.optimizer != "optuna" and (self.sampler or self.search != "families"):
            raise InputError('search and sampler need optimizer = "optuna"')
        if self.sampler is not None and not hasattr(self.sampler, "sample_independent"):
            raise InputError("sampler: must be an Optuna sampler, passed from Python")
        if self.confirmation_games == 1:
            raise InputError("confirmation_games: must be 0, or at least one pair")
        return self

    @classmethod
    def load(cls, path: str | Path) -> "Study":
        """Read a study file. Paths in it count from the file's folder."""
        path = Path(path)
        text = read_text(path, _MAX_MEGABYTES)
        try:
            settings = lowercase_keys(list(tomllib.loads(text).items()))
            if (version := settings.pop("format", FORMAT)) != FORMAT:
                raise InputError(
                    f"format: {quoted(version)} is not known to this release, which reads format "
                    f"{FORMAT}"
                )
            study = cls(**settings)
        except RecursionError:
            raise InputError(f"{path}: nested too deeply") from None
        except InputError as error:
            raise InputError(f"{path}{_line_of(text, str(error))}: {error}") from None
        except ValueError as error:
            raise InputError(f"{path}: not valid TOML: {str(error)[:200]}") from None
        with located(path):
            return study.resolved(path.parent)

    @property
    def limit(self) -> Limit:
        return one_limit(Game.parse(self.game[0]), self.depth, self.nodes, self.time)

    def replace(self, /, **settings: Any) -> "Study":
        """A copy with some settings changed. A new search limit replaces the old one."""
        cleared = dict.fromkeys(LIMIT_KEYS) if settings.keys() & set(LIMIT_KEYS) else {}
        return Study(**{**dict(self), **cleared, **settings})

    def resolved(self, folder: Path) -> "Study":
        """A copy whose paths are absolute, counted from `folder`."""

        def path(text: str) -> str:
            return str(
                folder.absolute() / Path(text).expanduser()
                if text[:2] == "~/"
                else folder.absolute() / text
            )

        def player(text: str) -> str:
            if text.lower() in (SELF, EARLIER, START):
                return text.lower()
            return (
                text if FORM.fullmatch(text) or built_in_name(parse_spec(text).name) else path(text)
            )

        def is_named_path(text: str) -> bool:
            return bool(re.search(r"[/\\.]", text)) or (folder / text.partition("@")[0]).exists()

        return self.replace(
            feature_files=[path(file) for file in self.feature_files],
            start=player(self.start)
            if isinstance(self.start, str) and is_named_path(self.start)
            else self.start,
            opponents=[
                player(text)
                if is_named_path(text) or text.lower() in (SELF, EARLIER, START)
                else text
                for text in self.opponents
            ],
            openings=path(self.openings) if isinstance(self.openings, str) else self.openings,
        )

    def to_dict(self) -> dict[str, Any]:
        """The settings that a file can hold, with the search limit spelled out."""
        settings = self.model_dump(
            mode="json", exclude={"custom", "sampler", "start", "bounds"}, exclude_none=True
        )
        settings |= {key: value for key, value in vars(self.limit).items() if value}
        settings |= {"start": self.start} if isinstance(self.start, str) else {}
        return settings | {"bounds": {name: list(pair) for name, pair in self.bounds.items()}}

    def to_toml(self) -> str:
        return tomli_w.dumps({"format": FORMAT, **self.to_dict()})


def _one_line(error: ValidationError) -> InputError:
    problem = error.errors()[-1 if error.errors()[0]["loc"][:1] == ("start",) else 0]
    key = f"{problem['loc'][0]}: " if problem["loc"] else ""
    if "error" in problem.get("ctx", {}):
        return InputError(f"{key}{problem['ctx']['error']}")
    if key == "bounds: ":
        return InputError("bounds: each must be a name with two numbers, like gap = [0, 10]")
    message = (
        problem["msg"]
        .replace("Input should", "must")
        .replace("valid tuple", "list")
        .replace("Tuple should", "must")
    )
    hint = " (games is the budget; several boards go in game)" * (
        key == "games: " and isinstance(problem["input"], list)
    )
    return InputError(f"{key}{message}, not {quoted(problem['input'])}{hint}")


def _line_of(text: str, message: str) -> str:
    """Where the key that a message is about stands. The TOML parser keeps no positions."""
    key = re.match(r"unknown key '(.*?)'|(\w+):", message)
    return (
        line_of(text, rf"""^[ \t\["']*{re.escape(key[1] or key[2])}["' \t]*[=\].]""") if key else ""
    )


@contextmanager
def from_file(path: Path | None) -> Iterator[None]:
    """Name the study file and the line in errors that are about one of its keys."""
    try:
        yield
    except InputError as error:
        if path and (line := _line_of(read_text(path, _MAX_MEGABYTES), str(error))):
            raise InputError(f"{path}{line}: {error}") from None
        raise
