"""A game's features as text: the words that they use, and for each a meaning and a board."""

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ck_engine import FeatureSet, Weights
from ck_engine.evaluation import (
    DEFENSE,
    HOW_FEATURES_COUNT,
    TUPLES,
    Feature,
    base_name,
    glossary,
    tuple_board,
)

if TYPE_CHECKING:
    import pandas as pd

    from tuning.analysis.boards import Example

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
_TUPLES = (
    "A tuple is a small set of squares, with a weight for each arrangement on them and each side "
    "to move. It counts 1 for the side to move, and mirror images count too. Its name gives the "
    "shape, the lower left corner, the picture from the top, and the side to move. In a picture _ "
    "is playable, . or - is empty, and a blank or ? is no part of the tuple."
)


def feature_list(
    of: FeatureSet,
    listed: Sequence[Feature],
    examples: Mapping[str, "Example"] | None,
    weights: Weights | None,
) -> str:
    """With no `examples`, a line for each feature. `weights` adds their values."""
    shown = _without_copies(listed)
    tuples = [it for it in shown if it.family == TUPLES and of.tuple_family.size]
    plain = shown[: len(shown) - len(tuples)]

    def title(feature: Feature) -> str:
        return f"{feature.name} = {weights[feature.name]:.4g}" if weights else feature.name

    size = len(of.base) + of.tuple_family.size
    blocks = [
        _wrapped(f"{of.game} has {size:,} features, each with a weight. {HOW_FEATURES_COUNT}")
    ]
    words = glossary(of.game, (it.meaning for it in plain))
    width = max(map(len, words), default=0) + 2
    blocks.append("\n".join(_wrapped(text, f"{word:{width}}") for word, text in words.items()))
    if examples is None:
        width = max((len(title(it)) for it in plain), default=0)
        blocks.append("\n".join(f"{title(it):{width}}  {it.meaning}" for it in plain))
    elif plain:
        blocks.append(_wrapped(_LEGEND))
        blocks += [_listing(title(it), it, examples.get(it.name)) for it in plain]
    if len(shown) < len(listed):
        blocks.append(_wrapped(_DEFENSE))
    if tuples:
        blocks.append(_wrapped(_TUPLES))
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
        blocks += [
            f"{title(it)}\n{_beside(tuple_board(it.name).splitlines(), [it.meaning])}"
            for it in tuples
        ]
    return "\n\n".join(filter(None, blocks))


def feature_table(
    of: FeatureSet, listed: Sequence[Feature], weights: Weights | None
) -> "pd.DataFrame":
    import pandas as pd

    from tuning.table import Table

    shown = _without_copies(listed)
    table = pd.DataFrame([(it.name, it.meaning) for it in shown], columns=["feature", "meaning"])
    if weights:
        table.insert(1, "weight", [weights[it.name] for it in shown])
    words = glossary(of.game, (it.meaning for it in shown if it.family != TUPLES))
    notes = [HOW_FEATURES_COUNT, *(f"{word.capitalize()}: {text}" for word, text in words.items())]
    return Table.of(table, "Features", notes, game=of.game)


def _without_copies(listed: Sequence[Feature]) -> list[Feature]:
    """Defensive copies of features that are listed anyway would say no more."""
    names = {it.name for it in listed}
    return [it for it in listed if it.family != DEFENSE or base_name(it.name) not in names]


def _listing(title: str, feature: Feature, example: "Example | None") -> str:
    picture, text = [], [feature.meaning]
    if example:
        picture, position = example.picture(), example.position
        moves = f" after {position.moves}" if position.count else ""
        who, mover = "xo"[example.seat], "xo"[position.turn]
        text.append(f"{who} counts {example.total:g}{moves}, with {mover} to move.")
    elif feature.family != DEFENSE:
        text.append("It is rare or impossible: no board was found.")
    return f"{title}\n{_beside(picture, text)}"


def _beside(picture: list[str], paragraphs: list[str]) -> str:
    width = max(map(len, picture), default=0)
    wrapper = textwrap.TextWrapper(max(_WIDTH - 6 - width, 40), break_on_hyphens=False)
    text = [line for it in paragraphs for line in wrapper.wrap(it)]
    pairs = itertools.zip_longest(picture, text, fillvalue="")
    return "\n".join(f"  {left:{width}}    {right}".rstrip() for left, right in pairs)


def _wrapped(text: str, label: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=label, subsequent_indent=" " * len(label))
