"""Everything that ``tune`` concludes from a pilot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

from popout.errors import SetupError
from popout.stimuli.catalogue import load_catalogue
from popout.stimuli.manifest import MANIFEST, StimulusSet
from popout.study import StudyFolder
from popout.tuning.accuracy import Accuracy, accuracy_of
from popout.tuning.advice import TriggerAdvice, advise_accuracy, advise_trigger
from popout.tuning.difficulty import Difficulty, difficulties
from popout.tuning.length import Length, Pace, session_lengths
from popout.tuning.levels import LevelAdvice, advise_levels
from popout.tuning.pilot import Session, read_pilot
from popout.tuning.proposal import Edit, Keys, edit_yaml
from popout.tuning.trigger import (
    PROTOCOL_KEYS,
    Setting,
    Tally,
    default_grids,
    grid,
    read_options,
    recorded_setting,
    rescore,
)


@dataclass(frozen=True, kw_only=True)
class Findings:
    sessions: list[Session]
    current: Setting  # the protocol's
    settings: dict[Setting, Tally]
    tolerances: dict[Setting, Tally]  # only when no grid was asked for
    accuracies: list[Accuracy]
    trigger: TriggerAdvice
    levels: list[tuple[Difficulty, LevelAdvice]]
    lengths: list[Length]
    edits: dict[str, Edit]  # under "trigger" and "levels"

    @property
    def simulated(self) -> bool:
        return any(session.record.header["simulated"] for session in self.sessions)

    def summary(self) -> dict[str, list[str]]:
        """Return the recommendation, as sentences under headings."""
        return {
            "Accuracy": advise_accuracy(self.accuracies),
            "Trigger": self.trigger.sentences,
            "Levels": self._level_sentences(),
            "Length": self._length_sentences(),
        }

    def _level_sentences(self) -> list[str]:
        def having(verdict: str) -> list[Difficulty]:
            return [difficulty for difficulty, advice in self.levels if advice.verdict == verdict]

        if not self.levels:
            return ["There is no well-calibrated search for a target, so nothing can be fitted."]
        counted = {
            "keep": "keep",
            "respace": "respace",
            "by hand": "change by hand",
            "no curve": "too few levels for a curve in",
        }
        parts = [f"{words} {len(having(v))}" for v, words in counted.items() if having(v)]
        sentences = [f"Subtypes searched: {len(self.levels)}; {', '.join(parts)}."] if parts else []
        if short := having("too little data"):
            trials = max(difficulty.more_trials for difficulty in short)
            people = max(difficulty.more_participants for difficulty in short)
            sentences.append(f"Too little data for {len(short)} of {len(self.levels)} subtypes.")
            sentences += [
                f"Each needs up to {trials} more trial{'s' * (trials > 1)}, over all its levels: "
                f"about {people} more participant{'s' * (people > 1)} with whole blocks."
            ] * bool(trials)
        return sentences

    def _length_sentences(self) -> list[str]:
        if not self.lengths:
            return ["The protocol's blocks do not fit the stimuli, so it cannot be estimated."]
        proposed = {row.session: row.minutes for row in self.lengths if row.settings == "proposed"}
        sentences = [
            f"Session {row.session}: about {row.minutes:.0f} min "
            f"({row.shortest_minutes:.0f} to {row.longest_minutes:.0f}, by the blocks drawn)"
            + (f"; {proposed[row.session]:.0f} min with the proposal." if proposed else ".")
            for row in self.lengths
            if row.settings == "current"
        ]
        if share := max(row.unpiloted_share for row in self.lengths):
            sentences.append(
                f"Up to {share:.0%} of the searches are of subtypes that the pilot left out; "
                "they are given its mean time."
            )
        return sentences


def tune(
    study: StudyFolder,
    data: str,
    options: Mapping[str, Sequence[str]],
    participants: Sequence[str] = (),
) -> Findings:
    """``options`` holds the values to try, as typed, for each part of a `Setting`."""
    protocol, catalogue = study.protocol(), load_catalogue(study.catalogue_file)
    asked = read_options(options, protocol.dwell)
    sessions = read_pilot(study, data, participants)
    current, recorded = Setting.of(protocol.dwell), recorded_setting(sessions)
    main, tolerances = (grid(recorded, asked), []) if asked else default_grids(sessions)
    accuracies = [accuracy_of(session) for session in sessions]
    trusted = [not accuracy.recalibrate for accuracy in accuracies]
    tallies, fair, unmeant = rescore(sessions, [*main, *tolerances, current], trusted)
    trigger = advise_trigger(fair, current)
    fits = difficulties(list(compress(sessions, trusted)), unmeant)
    levels = [(each, advise_levels(each, catalogue)) for each in fits]

    edits = {}
    chosen = (trigger.setting or current).over(protocol.dwell)
    changed = [key for key in PROTOCOL_KEYS if getattr(chosen, key) != getattr(protocol.dwell, key)]
    if changed:
        values: dict[Keys, list[float]] = {
            ("dwell", key): [getattr(chosen, key)] for key in changed
        }
        edits["trigger"] = edit_yaml(study.protocol_file, values)
    if lists := {a.current.path: a.proposed for _, a in levels if a.current and a.proposed}:
        edits["levels"] = edit_yaml(study.catalogue_file, lists)

    pace = Pace(sessions)
    in_place = (study.generated / MANIFEST).is_file()
    stimuli = StimulusSet.read(study.generated) if in_place else sessions[-1].stimuli
    contrasts = {
        (difficulty.entry.type, difficulty.entry.subtype): advice.proposed_contrasts
        for difficulty, advice in levels
        if advice.proposed_contrasts
    }
    try:
        lengths = session_lengths(pace, protocol, stimuli, "current", {})
    except SetupError:
        lengths = []
    if lengths and edits:
        proposed = protocol.model_copy(update={"dwell": chosen})
        lengths += session_lengths(pace, proposed, stimuli, "proposed", contrasts)
    return Findings(
        sessions=sessions,
        current=current,
        settings={setting: tallies[setting] for setting in main},
        tolerances={setting: tallies[setting] for setting in tolerances},
        accuracies=accuracies,
        trigger=trigger,
        levels=levels,
        lengths=lengths,
        edits=edits,
    )
