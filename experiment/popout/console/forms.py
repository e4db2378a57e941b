"""What the page may ask for, and the command line that each request stands for."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from popout.console.jobs import Order
from popout.errors import InputError
from popout.sessions.ids import known_ids, resolve_id
from popout.study import StudyFolder

TREE_OF = {"real": "recorded", "pilot": "pilot", "dry": "simulated", "mouse": "simulated"}


def _plain(text: str) -> str:
    if re.search("[\0\ud800-\udfff]", text):
        raise ValueError("it holds a character that is not text")
    return text.strip()


Text = Annotated[str, Field(max_length=2000), AfterValidator(_plain)]
Tree = Literal["recorded", "pilot", "simulated"]


class Form(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def _options(name: str, *values: object) -> list[str]:
    """With ``=``, no text can be taken for an option of its own."""
    return [f"--{name}={value}" for value in values if value not in ("", None)]


class SessionForm(Form):
    kind: Literal["real", "pilot", "dry", "mouse"]
    participant: Text
    new: bool
    rig: Text = ""
    session: Literal["", "training", "1", "2"] = ""
    consent: bool = False
    vision: Text = ""
    watch: bool = True
    skip_calibration: bool = False
    reason: Text = ""
    types: tuple[int, ...] = ()
    blocks: tuple[Text, ...] = ()
    trials_per_block: int | None = None
    settings: Text = ""  # KEY=VALUE, one on each line

    def order(self, study: StudyFolder) -> Order:
        data = TREE_OF[self.kind]
        name = resolve_id(study, data, self.participant)
        if self.new and name in known_ids(study, data):
            raise InputError(
                f"{name} is already enrolled. To continue their sessions, open them in the list. "
                "For a new person, choose another ID."
            )
        arguments = self._dry_run() if self.kind == "dry" else self._run(study)
        arguments += _options("participant", name)
        arguments += _options("type", *self.types) + _options("block", *self.blocks)
        arguments += _options("trials-per-block", self.trials_per_block)
        arguments += _options("set", *map(str.strip, self.settings.splitlines()))
        return Order(tuple(arguments), data, name)

    def _dry_run(self) -> list[str]:
        return ["dry-run", "--no-report", *(["--watch"] if self.watch else [])]

    def _run(self, study: StudyFolder) -> list[str]:
        rig = study.rig(self.rig)
        if rig.simulated != (self.kind == "mouse"):
            raise InputError(f"The rig {rig.name} does not fit this kind of run. Choose another.")
        if self.new and not rig.simulated and not self.consent:
            raise InputError("Nobody is recorded without consent. Tick the box once it is signed.")
        flags = {
            "--pilot": self.kind == "pilot",
            "--consent": self.consent,
            "--skip-calibration": self.skip_calibration,
        }
        return [
            "run",
            *(flag for flag, wanted in flags.items() if wanted),
            *_options("rig", rig.name),
            *_options("session", self.session),
            *_options("vision", self.vision),
            *_options("reason", self.reason),
        ]


class CheckForm(Form):
    rig: Text

    def order(self, study: StudyFolder) -> Order:
        return Order(("check", "--json", *_options("rig", study.rig(self.rig).name)))


class StimuliForm(Form):
    def order(self, study: StudyFolder) -> Order:
        if study.generated.exists():
            raise InputError("There are stimuli already. `popout stimuli generate` replaces them.")
        return Order(("stimuli", "generate"))


class ReportForm(Form):
    data: Tree

    def order(self, study: StudyFolder) -> Order:
        return Order(("analyse", *_options("data", self.data)), self.data)


class FetchForm(Form):
    data: Tree
    participant: Text

    def order(self, study: StudyFolder) -> Order:
        name = resolve_id(study, self.data, self.participant)
        options = *_options("data", self.data), *_options("participant", name)
        return Order(("fetch", *options), self.data, name)


JOB_FORMS: dict[str, type[SessionForm | CheckForm | StimuliForm | ReportForm | FetchForm]] = {
    "session": SessionForm,
    "check": CheckForm,
    "stimuli": StimuliForm,
    "report": ReportForm,
    "fetch": FetchForm,
}


class CommandForm(Form):
    name: Literal[
        "pause", "resume", "recalibrate", "skip", "quit", "accept", "override", "mark", "note"
    ]
    text: Text = ""


class WithdrawalForm(Form):
    confirmation: Text  # the ID, typed again
