// The form that starts a new participant, or continues a known one.

import { get, personPath, runJob } from "./api.js";
import { check, rigChoice } from "./check.js";
import { button, choice, el, field, fill, link, problemBox, reporting, tick } from "./dom.js";
import { refusal, sessionName } from "./words.js";

const KINDS = {
  real: { name: "Real", hint: "Counts in the study", data: "recorded" },
  pilot: { name: "Pilot", hint: "Kept apart", data: "pilot" },
  dry: { name: "Dry run", hint: "Simulated gaze", data: "simulated" },
  mouse: { name: "Mouse", hint: "You are the gaze", data: "simulated" },
};
const VISION = { none: "None", glasses: "Glasses", contacts: "Contact lenses", other: "Other" };

const ticked = (group) => [...group.querySelectorAll(":checked")].map((box) => box.value);

function kindOf(data, person) {
  if (data !== "simulated") return data === "pilot" ? "pilot" : "real";
  return person?.rig.tracker === "mouse" ? "mouse" : "dry";
}

function pilotOptions(study) {
  const types = el(".ticks", study.types.map(([value, name]) => tick(`${value} ${name}`, { value })));
  const blocks = el(".ticks", study.blocks.map((value) => tick(value, { value })));
  const trials = el("input", { type: "number", min: 1, placeholder: "all" });
  const settings = el("textarea", { rows: 3, spellcheck: false, placeholder: "dwell_ms=800\nhold_after_trigger_ms=1000" });
  const node = el(
    "details.card",
    el("summary", "Run a part of the study, or change settings"),
    el(
      ".stack",
      study.types.length > 1 && el(".field", el("span", "Types ", el("span.faint.small", "(none ticked means all)")), types),
      el(".field", el("span", "Blocks ", el("span.faint.small", "(none ticked means all)")), blocks),
      field("Trials per block", trials),
      field("Settings", settings, "One KEY=VALUE on each line, for any key of sessions/protocol.yaml. All are recorded."),
    ),
  );
  const values = () => ({
    types: ticked(types).map(Number),
    blocks: ticked(blocks),
    trials_per_block: trials.value ? Number(trials.value) : null,
    settings: settings.value,
  });
  return { node, values };
}

export async function startPage(data, id) {
  const [study, person] = await Promise.all([get("study"), id && get(personPath(data, id))]);
  let kind = kindOf(data, person);
  let enrolledHere = null;
  const name = el("input", { required: true, autocomplete: "off", spellcheck: false, value: person?.id ?? "", readOnly: Boolean(person) });
  const vision = choice([["", "Choose"], ...study.vision.map((key) => [key, VISION[key]])]);
  const due = (person?.sessions ?? []).filter((part) => ["not begun", "unfinished"].includes(part.state));
  const session = choice([["", "All that are due, in order"], ...due.map((part) => [part.session, `Only ${sessionName(part.session).toLowerCase()}`])]);
  const consent = tick("They have given informed consent", { required: true });
  const watch = tick("Watch it in the real window, in real time", { checked: true });
  const skip = tick("Skip seating and calibration");
  const reason = el("input", { autocomplete: "off" });
  const reasonCard = el(".card", { hidden: true }, field("Reason to start anyway", reason, "Put the fault right if you can. A reason is kept in the record."));
  const [details, problem, findings, buttons] = [el(".stack"), problemBox(), el(""), el(".row")];
  const options = pilotOptions(study);
  let rig;

  function layOut() {
    const people = kind === "real" || kind === "pilot";
    rig = rigChoice(study.rigs.filter(({ simulated }) => simulated === !people), person?.rig.name ?? study.default_rig);
    vision.required = true;
    fill(
      details,
      el(
        ".card",
        el(
          ".row.top",
          field("Participant ID", name, !person && "Letters and digits, such as 007. Never a name."),
          kind !== "dry" && field("Rig", rig),
        ),
        person && kind !== "dry" && field("Sessions", session),
        !person && people && [field("Vision correction", vision), consent],
        kind === "dry" && watch,
        kind === "mouse" && skip,
        !people && el("p.faint.small", `With one screen, the window covers this page. There, ${study.keys.pause} pauses, and ${study.keys.quit} then stops.`),
        person && el("p.faint.small", "They keep their saved settings, stimuli and order. No image is shown twice."),
      ),
      !person && kind !== "real" && options.node,
    );
    fill(
      buttons,
      el("button.primary", person ? "Continue" : "Start"),
      people && button("", "Check the rig first", reporting(problem, () => check(rig.value, findings))),
      person ? link(".push", "Cancel", data, "person", id) : link(".push", "Cancel", data),
    );
  }

  async function start() {
    const tree = KINDS[kind].data;
    const path = personPath(tree, name.value.trim());
    const on = (label) => label.isConnected && label.firstChild.checked;
    const job = await runJob("session", {
      kind,
      participant: name.value,
      new: !person && enrolledHere !== path,
      rig: rig.value,
      session: session.value,
      consent: on(consent),
      vision: vision.isConnected ? vision.value : "",
      watch: on(watch),
      skip_calibration: on(skip),
      reason: reasonCard.hidden ? "" : reason.value,
      ...(options.node.isConnected && options.values()),
    });
    if (!form.isConnected) return; // it ran, and its verdict is being shown
    if (!job.failed) return link("", "", tree, "person", job.participant).click();
    enrolledHere = path;
    reasonCard.hidden = !job.output.includes("--reason");
    throw new Error(refusal(job.output));
  }

  const kinds = Object.entries(KINDS).map(([key, { name: label, hint }]) => {
    const onchange = () => layOut((kind = key));
    const radio = el("input", { type: "radio", name: "kind", checked: key === kind, onchange });
    return el("label", radio, el("strong", label), el(".faint.small", hint));
  });
  const form = el(
    "form.page.narrow",
    { onsubmit: reporting(problem, start) },
    el("h1", person ? `Continue ${person.id}` : "New participant"),
    study.problems.map((text) => problemBox(text)),
    !person && el(".kinds", kinds),
    details,
    problem,
    reasonCard,
    buttons,
    findings,
  );
  layOut();
  return form;
}
