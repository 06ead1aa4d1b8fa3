"""What a run's confirmation matches show, in words."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tuning.arena.match import Match

# The purposes and labels of a run's matches. In a further game, a label ends in " in GAME".
CONFIRMATION, CHECKPOINT = "confirmation", "checkpoint"
BASELINE, FROM_START, OPPONENT = "winpaths", "start", "opponent"
AT_START = "before tuning, "  # begins the label of the start's own match against an opponent


@dataclass(frozen=True)
class Verdict:
    matches: Mapping[str, Match]
    noun: str  # "weights" or "values"
    start_is_empty: bool = False

    @property
    def quoted(self) -> Match | None:
        """The weakest of the matches against the start, of which each game has one."""
        return min(self._from_start, key=lambda match: match.stats.interval[0], default=None)

    @property
    def is_gain(self) -> bool:
        """A significant gain over the start, and no significant loss against an opponent."""
        beats_start = self.quoted is not None and self.quoted.stats.interval[0] > 0
        return beats_start and all(change + error >= 0 for _, change, error in self._changes())

    def __str__(self) -> str:
        match, noun = self.quoted, self.noun
        if match is None:
            return f"The {noun} were not confirmed, so nothing is known about their strength."
        figure = f"{match.stats} against the starting {noun}"
        if self.start_is_empty:
            figure += ", which are empty (all zero)"
        if len(self._from_start) > 1:
            figure += f", in the weakest game ({match.game})"
        if self.is_gain:
            sentences = [f"The tuned {noun} are stronger: {figure}."]
        elif match.stats.interval[1] < 0:
            sentences = [f"No significant gain; the tuned {noun} are weaker: {figure}."]
        elif match.stats.interval[0] > 0:
            sentences = [f"No gain, since they do worse against an opponent, despite {figure}."]
        else:
            sentences = [f"No significant gain: {figure}."]
        for opponent, change, error in self._changes():
            sentences.append(f"Against {opponent}, tuning made {change:+.0f} +/- {error:.0f} Elo.")
        if forfeits := sum(len(it.forfeit_reasons) for it in self.matches.values()):
            sentences.append(f"This rests on {forfeits:,} forfeited games.")
        return " ".join(sentences)

    @property
    def _from_start(self) -> list[Match]:
        return [match for label, match in self.matches.items() if label.startswith(FROM_START)]

    def _changes(self) -> Iterator[tuple[str, float, float]]:
        """For each of the study's opponents, the change in Elo against it and its 95% error."""
        for label, after in self.matches.items():
            if before := self.matches.get(AT_START + label):
                where = f" in {after.game}" if len(self._from_start) > 1 else ""
                error = math.hypot(after.elo_error, before.elo_error)
                yield after.b + where, after.elo - before.elo, error


def distinct(matches: Mapping[str, Match]) -> dict[str, Match]:
    """Without a match that is listed twice, as when the start is `winpaths`."""
    first_labels: dict[str, str] = {}
    for label, it in matches.items():
        games = repr((it.a, it.game, it.pentanomial, it.nodes_by_side, it.moves_by_side))
        first_labels.setdefault(games, label)
    return {label: matches[label] for label in first_labels.values()}


def against(match: Match) -> str:
    """The opponent, and who searched how deep: "against winpaths, both at depth 6"."""
    ours, theirs = (re.fullmatch(r"(.*) \((.*)\)", name) for name in (match.a, match.b))
    if ours and theirs and ours[2] == theirs[2]:
        return f"against {theirs[1]}, both at {theirs[2]}"
    return f"at {ours[2]} against {match.b}" if ours else f"against {match.b}"
