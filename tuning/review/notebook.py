"""A board to click, in notebooks."""

import html
from functools import cached_property
from typing import Any

from ck_engine import Game, InputError, Move, Position
from ck_engine.game import PIECE_LETTERS, PIECE_OF_SEAT, SVG_CELL, as_svg, describe_result
from ck_engine.players import SearchPlayer
from tuning.players.games import asking
from tuning.players.parsing import PlayerLike, default_limit, game_for, make_player, one_limit
from tuning.review.chances import Chances, fit_chances
from tuning.review.explain import analyze
from tuning.review.judging import Value
from tuning.table import Table
from tuning.table.formats import as_html

_MOVES_SHOWN = 10
# The buttons lie over the drawing, and show only under the pointer or the focus. They wait for a
# moment after each move, which is when the second half of a double click comes.
_STYLE = """<style>
.ck-picture svg { display: block; width: 100%; }
.ck-squares { animation: ck-wait .4s; }
@keyframes ck-wait { from, to { visibility: hidden; } }
.ck-squares button.jupyter-button { width: auto; height: auto; margin: 0; padding: 0; opacity: 0; }
.ck-squares button.jupyter-button:is(:hover, :focus-visible) { opacity: .3; background: #0072B2; }
.ck-values :is(th, td) { padding: 0 .6em; line-height: 1.5; }
.ck-values caption { caption-side: top; font-weight: bold; white-space: nowrap; }
.ck-values p { line-height: 1.3; }
</style>"""


def play(
    start: Position | Game | str | None = None,
    opponent: PlayerLike | None = "tuned",
    *,
    first: bool = True,
    seed: int = 0,
) -> Any:
    """A board on which you play `opponent`, from a position or from the start of a game.

    Without `first`, the opponent moves first. With no opponent, you move for both sides. The
    slider steps back, and a move made there replaces the later ones. Values are the opponent's,
    or those of `tuned` if it has no weights.

    >>> play("connect4", "winpaths@depth=2", first=False).children[0].max
    1
    """
    if not isinstance(start, Position):
        start = Position(game_for(start, *([] if opponent is None else [opponent])))
    seat = start.turn if first else 1 - start.turn
    board = _Board(start, opponent, seed, seat, shows_values=True)
    if not first:
        board.reply()
    return board.widget


def step_through(position: Position) -> Any:
    """A board with a slider that steps through the moves that led to `position`.

    >>> step_through(Position("connect4", "4453")).children[0].max
    4
    """
    return _Board(position, None, 0, position.turn, shows_values=False).widget


class _Board:
    def __init__(
        self,
        position: Position,
        opponent: PlayerLike | None,
        seed: int,
        seat: int,
        shows_values: bool,
    ) -> None:
        try:
            import ipywidgets as widgets
        except ImportError:
            raise InputError(
                "a board needs the notebooks extra: pip install 'ck-tuning[notebooks]'"
            ) from None
        game = self._game = position.game
        self._opponent = (
            None
            if opponent is None
            else make_player(opponent, game, one_limit(game, None, None, None, opponent))
        )
        self._seat = seat  # the user's, if there is an opponent
        self._history, self._seed, last = position.history, seed, len(position.history) - 1
        self._slider = widgets.IntSlider(last, min=0, max=last, description="Move")
        self._neutral = widgets.Checkbox(description="Drop a neutral piece", indent=False)
        self._shows_values = widgets.Checkbox(shows_values, description="Show values", indent=False)
        self._status, self._values = widgets.HTML(), widgets.HTML().add_class("ck-values")
        self._picture = widgets.HTML(layout={"grid_area": "1 / 1", "margin": "0"})
        self._picture.add_class("ck-picture")
        back, forward = widgets.Button(description="← Back"), widgets.Button(description="Next →")
        back.on_click(lambda _: self._step(-1))
        forward.on_click(lambda _: self._step(1))
        for control in (self._slider, self._shows_values):
            control.observe(lambda _: self._draw(), "value")
        controls = [back, forward, self._shows_values, *([self._neutral] if game.neutral else [])]
        # Two sets of buttons take turns, so a click that waited for the opponent's move is known.
        self._grids = [self._squares(widgets), self._squares(widgets)]
        size = {"width": f"{SVG_CELL * game.width + 24}px", "max_width": "100%"}
        self._board = widgets.GridBox(
            [self._picture, self._grids[0]],
            layout=size | {"grid_template_columns": "minmax(0, 1fr)", "align_self": "flex-start"},
        )
        rows = [
            widgets.HBox(row, layout={"flex_flow": "row wrap"})
            for row in (controls, [self._board, self._values])
        ]
        parts = [self._slider, rows[0], self._status, rows[1], widgets.HTML(_STYLE)]
        self.widget = widgets.VBox(parts)
        self._draw()

    def _squares(self, widgets: Any) -> Any:
        """A button for each square, top row first. With gravity, one for each column."""
        game, shared = self._game, {"layout": widgets.Layout(), "style": widgets.ButtonStyle()}
        rows = [None] if game.gravity else reversed(range(game.height))
        moves = [Move(column, row) for row in rows for column in range(game.width)]
        # The drawing's margins are given as shares of its width, so that they shrink with it.
        margins = (100 * pixels / (SVG_CELL * game.width + 24) for pixels in (2, 4, 22, 20))
        layout = {
            "grid_area": "1 / 1",
            "grid_template_columns": f"repeat({game.width}, minmax(0, 1fr))",
            "grid_auto_rows": "minmax(0, 1fr)",
            "margin": " ".join(f"{margin:.3f}%" for margin in margins),
        }
        buttons = [widgets.Button(tooltip=str(move), **shared) for move in moves]
        grid = widgets.GridBox(buttons, layout=layout).add_class("ck-squares")
        for button, move in zip(buttons, moves, strict=True):
            button.on_click(lambda _, move=move: self._click(move, grid))
        return grid

    @property
    def _position(self) -> Position:
        return self._history[self._slider.value]

    def _is_users_turn(self, position: Position) -> bool:
        return not self._opponent or position.turn == self._seat

    def _step(self, direction: int) -> None:
        """Against an opponent, go to the next position in which the user can move."""
        last, place = len(self._history) - 1, self._slider.value + direction
        if 0 <= place < last and not self._is_users_turn(self._history[place]):
            place += direction
        self._slider.value = place if place >= 0 else self._slider.value

    def _click(self, move: Move, grid: Any) -> None:
        position = self._position
        if grid is not self._grids[0] or position.is_over or not self._is_users_turn(position):
            return
        try:
            self._play(move._replace(neutral=self._neutral.value))
            self._grids.reverse()
            self.reply()
        except InputError as error:
            self._status.value = html.escape(str(error))
        finally:
            self._board.children = self._picture, self._grids[0]

    def reply(self) -> None:
        if self._opponent and not self._position.is_over:
            self._status.value = html.escape(f"{self._opponent.name} is thinking.")
            with asking(self._opponent, self._game, self._seed) as ask:
                self._play(ask(self._position).move)

    def _play(self, move: Move) -> None:
        self._history = self._position.play(move).history
        last = len(self._history) - 1
        with self._slider.hold_trait_notifications():
            self._slider.max, self._slider.value = last, last

    def _draw(self) -> None:
        position, labels, tables = self._position, dict[int, str](), ""
        side, own = (PIECE_LETTERS[PIECE_OF_SEAT[seat]] for seat in (position.turn, self._seat))
        status = describe_result(position) if position.is_over else f"{side} is to move."
        self._status.value = f"You play {own}. {status}" if self._opponent else status
        if self._shows_values.value and not position.is_over:
            try:
                labels, tables = self._advice(position)
            except InputError as error:
                tables = html.escape(str(error))
        self._picture.value = as_svg(position, labels=labels)
        self._values.value = tables

    def _advice(self, position: Position) -> tuple[dict[int, str], str]:
        """A chance to write on the square of each good move, and the tables beside the board."""
        analysis = analyze(position, self._adviser, seed=self._seed)
        scores = analysis.every_move.values if analysis.every_move else {}
        rows, labels = [], dict[int, str]()
        for move, score in list(scores.items())[:_MOVES_SHOWN]:
            chance = f"{self._chances.of(Value.of(score), position.turn):.0%}"
            rows.append({"move": str(move), "chance": chance, "score": str(score)})
            labels.setdefault(position.square_of(move), chance)
        moves = Table(rows)
        moves.title = f"Best moves for {'xo'[position.turn]}"
        tables = "".join(f"<div>{as_html(table)}</div>" for table in (moves, analysis.families()))
        note = html.escape(f"Scores are from {self._adviser}. {self._chances.description}")
        return labels, (
            f'<div style="display: flex; flex-wrap: wrap; gap: 0 2em">{tables}</div>'
            f'<p style="max-width: 36em"><small>{note}</small></p>'
        )

    @cached_property
    def _adviser(self) -> SearchPlayer:
        player = self._opponent
        if not isinstance(player, SearchPlayer):
            player = make_player("tuned", self._game, default_limit(self._game))
        assert isinstance(player, SearchPlayer)
        return player

    @cached_property
    def _chances(self) -> Chances:
        return fit_chances(self._adviser, self._game)
