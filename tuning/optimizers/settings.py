"""What an optimizer's settings are declared with."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ck_engine import InputError
from ck_engine.text import parse_count


class OwnSettings(BaseModel):
    """An optimizer's keys in a study file. Each optimizer declares its own in a subclass."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)


def as_count(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError("must be a number, not true or false")
    return parse_count(value, "the value") if isinstance(value, str) else value


def as_word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Count = Annotated[int, BeforeValidator(as_count)]


class Perturbing(OwnSettings):
    """Of the optimizers that try random steps around a mean."""

    step: float | None = Field(None, gt=0, le=100)
    population: Count | None = Field(None, ge=4, le=10_000)


class UsersSettings(OwnSettings):
    """Of a user's function."""

    patience: float = Field(60, gt=0, le=1e7)  # the seconds that it may think between two calls
