"""Turning what users name as a player into one."""

from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.players import (
    Player,
    SearchPlayer,
    built_in_player,
    carried_over,
    own_game,
    parse_limit,
    parse_spec,
)
from tuning.arena.outside import FORM, outside_player

DEFAULT_GAME = "connect4"


@runtime_checkable
class HasWeights(Protocol):
    """A run, which this layer cannot import."""

    @property
    def weights(self) -> Weights: ...

    @property
    def name(self) -> str: ...


PlayerLike: TypeAlias = str | Path | Weights | HasWeights | Player


def default_limit(game: Game) -> Limit:
    """The depth at which a game takes about a millisecond or a few."""
    if not game.gravity:
        return Limit(depth=4 if game.area <= 16 else 2)
    return Limit(depth=4 if game.width * (1 + game.neutral) <= 12 else 3)


def one_limit(
    game: Game, depth: int | str | None, nodes: int | str | None, time: float | str | None
) -> Limit:
    if sum(value is not None for value in (depth, nodes, time)) > 1:
        raise InputError("give only one of depth, nodes and time")
    return parse_limit(depth, nodes, time) or default_limit(game)


def game_for(game: Game | str | None, *players: PlayerLike) -> Game:
    """The game given; or else that of the first player that has one; or else Connect Four."""
    if game is not None:
        return Game.parse(game)
    for player in players:
        if isinstance(player, Weights | HasWeights):
            return (player if isinstance(player, Weights) else player.weights).game
        if isinstance(player, Player):
            continue
        if outside := FORM.fullmatch(str(player)):
            if outside[1].lower() == "2c2":
                return Game.parse("2c2")
        elif own := own_game(parse_spec(str(player))):
            return own
    return Game.parse(DEFAULT_GAME)


def make_player(player: PlayerLike, game: Game, limit: Limit) -> Player:
    if isinstance(player, Player):
        return player
    if isinstance(player, Weights | HasWeights):
        name, weights = (
            ("weights", player) if isinstance(player, Weights) else (player.name, player.weights)
        )
        return SearchPlayer(name, limit, carried_over(name, weights, game))
    if FORM.fullmatch(str(player)):
        return outside_player(str(player), game, limit)
    return built_in_player(parse_spec(str(player)), game, limit)
