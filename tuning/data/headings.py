"""Comments that name the game of the lines below them, like `# 7x6k4: anything`."""

import re

from ck_engine import Game, InputError
from tuning.data.formats.base import LONGEST_LINE, Source, content_lines, is_title

_COMMENT = re.compile(r'^[\ufeff "]*#+(.{0,200})', re.MULTILINE)
_SIZE = r"[0-9]{1,2} ?[x\N{MULTIPLICATION SIGN}] ?[0-9]{1,2}"
_RULE = r"(?:[ _-]?(?:k=?[0-9]+|2c2|no[ _-]?gravity))"
_NAME = r"connect[ -]?(?:4|four)|tic-?tac-?toe|gomoku|2c2|2-?connect-?2"
_WORD_END = r"(?![\w-]|\.\w)"
_STARTS_WITH_GAME = re.compile(rf"\s*(?:game\W*)?({_SIZE}{_RULE}*|{_NAME}){_WORD_END}")
_MENTIONS_GAME = re.compile(rf"\s({_SIZE}{_RULE}+){_WORD_END}")


def source_of(text: str, given: Game | None, default: Game) -> Source:
    """The part of a file that is about one game. Other games' lines are left blank."""
    assumed = given or default
    headings = _headings(text, given, default)
    if not headings:
        return Source(text, assumed, is_given=given is not None)
    if _has_positions(text[: headings[0][0]]):
        headings.insert(0, (0, assumed))
    chosen = choose_game([game for _, game in headings], given)
    source = Source(text, chosen, is_given=given is not None, has_heading=True)
    if any(game != chosen for _, game in headings):
        starts = [0, *(start for start, _ in headings[1:]), len(text)]
        parts, line = [], 1
        for (_, game), start, end in zip(headings, starts, starts[1:], strict=False):
            length = text.count("\n", start, end)
            if game != chosen:
                source.notice(line, f"the positions of {game} are left out")
            parts.append(text[start:end] if game == chosen else "\n" * length)
            line += length
        source.text = "".join(parts)
    return source


def choose_game(games: list[Game], given: Game | None) -> Game:
    """The one to read, of the games that a file holds."""
    distinct = list(dict.fromkeys(games))
    names = " and ".join(map(str, distinct[:6])) + (" and more" if distinct[6:] else "")
    if given and given not in distinct:
        raise InputError(f"holds positions of {names}, but the game is {given}")
    if not given and len(distinct) > 1:
        raise InputError(f"holds positions of {names}; choose one with --game")
    return given or distinct[0]


def _headings(text: str, given: Game | None, default: Game) -> list[tuple[int, Game]]:
    """Where each heading starts, and its game."""
    headings = []
    for comment in _COMMENT.finditer(text):
        words = comment[1].lower()
        found = _STARTS_WITH_GAME.match(words) or _MENTIONS_GAME.search(words)
        if not found:
            continue
        is_size, is_name = re.fullmatch(_SIZE, found[1]), re.fullmatch(_NAME, found[1])
        in_a_sentence = re.match(r" +\w", words[found.end() :])
        may_be_remark = found.re is _MENTIONS_GAME or (in_a_sentence and (is_size or is_name))
        if may_be_remark and _has_positions(text[: min(comment.start(), LONGEST_LINE)]):
            continue  # like "# 3x3 block" or "# from the 8x8k4 run"
        try:
            game = Game.parse(found[1])
        except InputError as error:
            line = text.count("\n", 0, comment.start()) + 1
            raise InputError(f"line {line}: {error}") from None
        # A size alone leaves the rules open, and a name like "gomoku" the size.
        assumed = given or default
        if is_size and (game.width, game.height) == (assumed.width, assumed.height):
            game = assumed
        if given and is_name and (game.k, game.rules) == (given.k, given.rules):
            game = given
        headings.append((comment.start(), game))
    return headings


def _has_positions(text: str) -> bool:
    return any(not is_title(line) for _, line in content_lines(text))
