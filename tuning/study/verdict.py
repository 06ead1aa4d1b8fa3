"""What a run's check and confirmation show, in words."""

from collections.abc import Iterator

from ck_engine.evaluation import tuples_of
from tuning.arena.match import Match
from tuning.journal.run import RunJournal
from tuning.optimizers import LEARN_TUPLES
from tuning.stats.estimate import Estimate

# Some labels of a confirmation's matches. In a further game, a label ends in " in GAME".
BASELINE, FROM_START, YARDSTICK = "winpaths", "start", "tuned"


class Verdict:
    def __init__(self, journal: RunJournal) -> None:
        self._journal, self.noun = journal, journal.storage.noun
        self.events = {event.label: event for event in journal.confirmation or ()}
        self._yardstick = self.events.pop(YARDSTICK, None)  # it measures no gain
        self.matches = {label: Match.from_dict(event.match) for label, event in self.events.items()}
        self._from_start = [
            self.matches[label] for label, event in self.events.items() if event.is_against_start
        ]

    @property
    def quoted(self) -> Match | None:
        """The weakest of the matches against the start, of which each game has one."""
        return min(self._from_start, key=lambda match: match.estimate.low, default=None)

    @property
    def is_gain(self) -> bool:
        """A significant gain over the start, and no significant loss against an opponent."""
        if not (self.quoted and self.quoted.estimate.low > 0):
            return False
        return all(change.high >= 0 for _, change in self._changes())

    @property
    def needs_tuples(self) -> bool:
        """Whether tuning other weights failed to beat a start that has tuples."""
        journal, study = self._journal, self._journal.header.study
        if not journal.has_weights or study.get("families") == [] or study["game"][1:]:
            return False
        is_tried = any(stage.optimizer in LEARN_TUPLES for stage in journal.plan.stages)
        return journal.is_unchanged and not is_tried and bool(tuples_of(journal.start()).any())

    @property
    def advice(self) -> str:
        """What to try after a run that ended with its start."""
        if not (self._journal.is_finished and self._journal.is_unchanged):
            return ""
        if self.needs_tuples:
            return "The start relies on its tuples, which only `minutes` and td learn: try those."
        if "heuristic" in self._journal.header.study:
            return "Try more games, or ablate the run to see whether a number is better at zero."
        return "Try more games, a smaller step, or other things to tune."

    def __str__(self) -> str:
        if self._journal.confirmation is None:
            return f"The run is unfinished, so its {self.noun} so far are unconfirmed."
        if self._journal.is_finished:
            return self._finding() + self._distance()
        return f"The run is unfinished, and still has its earlier result. {self._finding()}"

    def _distance(self) -> str:
        """How far a heuristic is from what the toolkit's own features can do."""
        if not self._yardstick:
            return ""
        match = Match.from_dict(self._yardstick.match)
        return f" Against the built-in player {YARDSTICK}, the result scores {match.estimate}."

    def _finding(self) -> str:
        journal, match, noun = self._journal, self.quoted, self.noun
        if not (match and match.elo) and journal.is_unchanged:
            return self._unchanged()
        if match is None:
            return f"The {noun} were not confirmed, so nothing is known about their strength."
        figure = f"{match.estimate} against the starting {noun}"
        if journal.has_weights and not journal.start().array.any():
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
        if journal.storage.are_close(journal.result(), journal.origin):
            sentences.append(
                "Tuning gained nothing: the result is just the start within the study's settings."
            )
        for opponent, change in self._changes():
            sentences.append(
                f"Against {opponent}, tuning made {change.value:+.0f} +- {change.error:.0f} Elo."
            )
        if forfeits := sum(len(match.forfeit_reasons) for match in self.matches.values()):
            sentences.append(f"This rests on {forfeits:,} forfeited games.")
        return " ".join(sentences)

    def _unchanged(self) -> str:
        if self._journal.candidate is None:
            return f"Unchanged: tuning did not move the starting {self.noun}."
        return (
            f"Unchanged: the tuned {self.noun} did not beat the start in a check, so the result is "
            f"the starting {self.noun}."
        )

    def _changes(self) -> Iterator[tuple[str, Estimate]]:
        """For each of the study's opponents, the change in Elo against it."""
        for label, event in self.events.items():
            if after := self.matches.get(event.compares_with or ""):
                where = f" in {after.game}" if len(self._from_start) > 1 else ""
                yield after.b + where, after.estimate - self.matches[label].estimate
