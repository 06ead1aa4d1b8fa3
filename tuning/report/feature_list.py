"""A game's features as text: the words that they use, and for each a meaning and a board."""

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ck_engine import FeatureSet, Weights, __version__
from ck_engine.evaluation import (
    DEFENSE,
    HOW_FEATURES_COUNT,
    TUPLES,
    Feature,
    base_name,
    game_terms,
    glossary,
    tuple_board,
)

if TYPE_CHECKING:
    from tuning.analysis.boards import Illustration
    from tuning.table import Table

_WIDTH = 100
MOST_TUPLES = 2000  # more than these are listed by their place, and not one by one
_LEGEND = (
    "On the boards x moved first, o second, and g is neutral. Capitals and * mark one line or "
    "square that is counted, or else the hot squares."
)
_DEFENSE = (
    "defense.first.NAME and defense.second.NAME, for each of those features: minus the opponent's "
    "count alone, when the searching player has that seat. Tuning sets them all by one factor for "
    "each seat, so counts of weights leave them out."
)
_CHECKS = (
    "A board has its top row first, with / between the rows: x is the first player, o the second, "
    "g neutral and . empty. The values and the score are the first player's, whoever is to move. "
    "The second player's score is minus that. A search must score finished games itself."
)
_TUPLES = (
    "An arrangement counts 1 for the side to move, and mirror images count too. Its name gives the "
    "shape, the lower left corner, the picture from the top, and the side to move. In a picture _ "
    "is playable, . or - is empty, and a blank or ? is no part of the tuple."
)


def feature_list(
    of: FeatureSet,
    features: Sequence[Feature],
    boards: Mapping[str, "Illustration"] | None,
    weights: Weights | None,
) -> str:
    """With no `boards`, a line for each feature. `weights` adds their values."""
    shown = _without_copies(features)
    tuples = [feature for feature in shown if feature.family == TUPLES and of.tuple_family.size]
    plain = shown[: len(shown) - len(tuples)]

    def title(feature: Feature) -> str:
        return f"{feature.name} = {weights[feature.name]:.4g}" if weights else feature.name

    size = len(of.base) + of.tuple_family.size
    blocks = [
        _wrapped(f"{of.game} has {size:,} features, each with a weight. {HOW_FEATURES_COUNT}")
    ]
    words = glossary(of.game, (feature.meaning for feature in plain))
    width = max(map(len, words), default=0) + 2
    blocks.append("\n".join(_wrapped(text, f"{word:{width}}") for word, text in words.items()))
    if boards is None:
        width = max((len(title(feature)) for feature in plain), default=0)
        blocks.append(
            "\n".join(f"{title(feature):{width}}  {feature.meaning}" for feature in plain)
        )
    elif plain:
        blocks.append(_wrapped(_LEGEND))
        blocks += [_listing(title(feature), feature, boards.get(feature.name)) for feature in plain]
    if len(shown) < len(features):
        blocks.append(_wrapped(_DEFENSE))
    if tuples:
        blocks.append(_wrapped(f"Tuple: {game_terms(of.game)['tuple']} {_TUPLES}"))
    places: dict[str, list[Feature]] = {}
    for feature in tuples:
        places.setdefault(feature.name.rsplit(".", 2)[0], []).append(feature)
    if len(tuples) > MOST_TUPLES and len(places) > 1:
        blocks.append("Name one of these places to list its arrangements.")
        for place, members in places.items():
            sample = members[len(members) * 5 // 8]
            text = [f"{len(members):,} features, such as {title(sample)}"]
            blocks.append(f"{place}\n{_beside(tuple_board(sample.name).splitlines(), text)}")
    else:
        for feature in tuples:
            picture = tuple_board(feature.name).splitlines()
            blocks.append(f"{title(feature)}\n{_beside(picture, [feature.meaning])}")
    return "\n\n".join(filter(None, blocks))


def port_guide(weights: Weights, boards: Mapping[str, "Illustration"], checks: str) -> str:
    """All that it takes to write these weights in another language. `checks` names a file."""
    of = weights.feature_set()
    used = [feature for feature in of.base if weights[feature.name]]
    blocks = [
        f"An evaluation for {of.game}, written by ck-tuning {__version__}",
        feature_list(of, used, boards, weights),
        _wrapped(f"To check a port, compare it with each row of {checks}. {_CHECKS}"),
    ]
    return "\n\n".join(blocks) + "\n"


def feature_table(of: FeatureSet, features: Sequence[Feature], weights: Weights | None) -> "Table":
    from tuning.table import Table

    shown = _without_copies(features)
    table = Table(
        [(feature.name, feature.meaning) for feature in shown], columns=["feature", "meaning"]
    )
    if weights:
        table.insert(1, "weight", [weights[feature.name] for feature in shown])
    words = glossary(of.game, (feature.meaning for feature in shown if feature.family != TUPLES))
    notes = [HOW_FEATURES_COUNT, *(f"{word.capitalize()}: {text}" for word, text in words.items())]
    return Table.of(table, "Features", notes, game=of.game)


def _without_copies(features: Sequence[Feature]) -> list[Feature]:
    """Defensive copies of features that are listed anyway would say no more."""
    names = {feature.name for feature in features}
    return [
        feature
        for feature in features
        if feature.family != DEFENSE or base_name(feature.name) not in names
    ]


def _listing(title: str, feature: Feature, board: "Illustration | None") -> str:
    picture, text = [], [feature.meaning]
    if board:
        picture, position = board.picture(), board.position
        moves = f" after {position.moves}" if position.count else ""
        who, mover = "xo"[board.seat], "xo"[position.turn]
        text.append(f"{who} counts {board.total:g}{moves}, with {mover} to move.")
    elif feature.family != DEFENSE:
        text.append("It is rare or impossible: no board was found.")
    return f"{title}\n{_beside(picture, text)}"


def _beside(picture: list[str], paragraphs: list[str]) -> str:
    width = max(map(len, picture), default=0)
    wrapper = textwrap.TextWrapper(max(_WIDTH - 6 - width, 40), break_on_hyphens=False)
    text = [line for paragraph in paragraphs for line in wrapper.wrap(paragraph)]
    pairs = itertools.zip_longest(picture, text, fillvalue="")
    return "\n".join(f"  {left:{width}}    {right}".rstrip() for left, right in pairs)


def _wrapped(text: str, label: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=label, subsequent_indent=" " * len(label))
