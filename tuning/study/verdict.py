"""What a run's check and confirmation show, in words."""

from collections.abc import Iterator

from tuning.arena.match import Match
from tuning.run_journal import RunJournal, are_equal
from tuning.stats.estimate import Estimate

# The purposes and labels of a run's matches. In a further game, a label ends in " in GAME".
CONFIRMATION, CHECKPOINT = "confirmation", "checkpoint"
BASELINE, FROM_START, OPPONENT = "winpaths", "start", "opponent"
AT_START = "before tuning, "  # begins the label of the start's own match against an opponent


class Verdict:
    def __init__(self, journal: RunJournal) -> None:
        self._journal, games = journal, journal.games
        self.noun = "weights" if journal.has_weights else "values"
        entries = [entry for entry in journal.of_kind("match") if entry["games"] == games]
        entries = [entry for entry in entries if entry["purpose"] == CONFIRMATION]
        self.matches = {entry["label"]: Match.from_dict(entry["match"]) for entry in entries}
        self.texts = {entry["label"]: entry["text"] for entry in entries}
        self._from_start = [
            match for label, match in self.matches.items() if label.startswith(FROM_START)
        ]

    @property
    def quoted(self) -> Match | None:
        """The weakest of the matches against the start, of which each game has one."""
        return min(self._from_start, key=lambda match: match.estimate.low, default=None)

    @property
    def is_gain(self) -> bool:
        """A significant gain over the start, and no significant loss against an opponent."""
        if not (self._journal.is_finished and self.quoted and self.quoted.estimate.low > 0):
            return False
        return all(change.high >= 0 for _, change in self._changes())

    def __str__(self) -> str:
        journal, match, noun = self._journal, self.quoted, self.noun
        if not journal.is_finished:
            return f"The run is unfinished, so its {noun} so far are unconfirmed."
        if not (match and match.elo) and are_equal(journal.latest, journal.start):
            return self._unchanged()
        if match is None:
            return f"The {noun} were not confirmed, so nothing is known about their strength."
        figure = f"{match.estimate} against the starting {noun}"
        if journal.has_weights and not journal.start.array.any():
            figure += ", which are empty (all zero)"
        if len(self._from_start) > 1:
            figure += f", in the weakest game ({match.game})"
        if self.is_gain:
            sentences = [f"The tuned {noun} are stronger: {figure}."]
        elif match.estimate.high < 0:
            sentences = [f"No significant gain; the tuned {noun} are weaker: {figure}."]
        elif match.estimate.low > 0:
            sentences = [f"No gain, since they do worse against an opponent, despite {figure}."]
        else:
            sentences = [f"No significant gain: {figure}."]
        if are_equal(journal.latest, journal.origin):
            sentences.append(
                "Tuning gained nothing: the result is just the start within the study's bounds "
                "and families."
            )
        for opponent, change in self._changes():
            sentences.append(
                f"Against {opponent}, tuning made {change.value:+.0f} +- {change.error:.0f} Elo."
            )
        if forfeits := sum(len(match.forfeit_reasons) for match in self.matches.values()):
            sentences.append(f"This rests on {forfeits:,} forfeited games.")
        return " ".join(sentences)

    def _unchanged(self) -> str:
        advice = "Try more games, a smaller step, or other things to tune."
        if self._journal.failed_check:
            return (
                f"Unchanged: the tuned {self.noun} did not beat the start in a check, so the "
                f"result is the starting {self.noun}. {advice}"
            )
        return f"Unchanged: tuning did not move the starting {self.noun}. {advice}"

    def _changes(self) -> Iterator[tuple[str, Estimate]]:
        """For each of the study's opponents, the change in Elo against it."""
        for label, after in self.matches.items():
            if before := self.matches.get(AT_START + label):
                where = f" in {after.game}" if len(self._from_start) > 1 else ""
                yield after.b + where, after.estimate - before.estimate
