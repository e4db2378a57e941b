// A running session.

import { imagePath, personPath, post, sessionPath } from "./api.js";
import { mouseButton, promptCard, stopButton } from "./controls.js";
import { el, facts, fill, problemBox, setText } from "./dom.js";
import { treeBadge } from "./person.js";
import { Stage, meter } from "./stage.js";
import { OUTCOMES, TASKS, percent, seconds, sessionName } from "./words.js";

const WAITS = "Waiting for the participant's key";
const PHASES = {
  starting: ["Starting", ""],
  welcome: ["Welcome", WAITS],
  seating: ["Seating", "Both eyes should be seen. The participant presses the no-target key once."],
  calibration_notice: ["Calibration is next", WAITS],
  calibration: ["Calibrating", "The participant follows the red dot"],
  validation: ["Validating", "The participant follows the red dot"],
  slide: ["Instructions", WAITS],
  feedback: ["Feedback", ""],
  training_again: ["The practice repeats", "To move on without it, pause and end the training"],
  rest: ["Rest", WAITS],
  drift_check: ["Drift check", "The participant looks at the red dot"],
  cue: ["Fixation cue", ""],
  closing_notice: ["The last validation is next", WAITS],
  done: ["This part is finished", "The participant's key goes on to the next part, if there is one"],
  paused: ["Paused", ""],
};
const ALERT_SHOWN_S = 8;
const MESSAGES = {
  alert: (event) => event.text,
  tracker_lost: (event) => event.text,
  tracker_back: () => "The tracker is back.",
  drift_check: (event) => `Drift check ${event.passed ? "passed" : "failed"}: ${degrees(event.error_deg)}.`,
  mark: (event) => `Trial ${event.trial} is marked.`,
  note: (event) => `Note: ${event.text}`,
  override: (event) => `Override of ${event.what}: ${event.reason}`,
};

const degrees = (value) => (value === null ? "no gaze" : `${value.toFixed(2)} deg`);
const urgent = (event) => ["alert", "tracker_lost", "override"].includes(event.event) || event.passed === false;
const timeLeft = (s) => (s < 60 ? "under a minute left" : `about ${Math.round(s / 60)} min left`);

export class LiveView {
  #stage = new Stage();
  #shown = new Map();
  #meters = { left: meter("Left eye"), right: meter("Right eye"), dwell: meter("Dwell") };
  #parts = {
    title: el("h1"), block: el("span.faint.push"), caption: el(".caption"), alert: problemBox(),
    count: el("span.figure"), left: el("span.faint.small.push"), bar: el("progress", { ariaLabel: "Trials done" }),
    trial: el(""), quality: el(""), previous: el("p.notice.small"), messages: el(".card.rest"), refusal: problemBox(),
  };
  #prompt = el("", { hidden: true });
  #buttons;
  #pauseDue = false;
  #recalibrationDue = false;

  constructor({ data, participant }) {
    Object.assign(this, { data, id: participant });
    const [parts, meters] = [this.#parts, this.#meters];
    const control = (spec, text, name) => mouseButton(spec, text, () => this.#send(name));
    this.#buttons = {
      pause: control(".primary", "Pause", "pause"),
      pauseLater: mouseButton("", "Pause after this image", () => (this.#pauseDue = !this.#pauseDue)),
      recalibrate: mouseButton("", "Recalibrate", () => {
        this.#recalibrationDue = true; // the session takes this only as the answer to a pause
        this.#send("pause");
      }),
      skip: control("", "Skip", "skip"),
      mark: control("", "Mark this trial", "mark"),
      stop: stopButton(() => this.#send("quit")),
    };
    this.#stage.node.append(parts.caption, parts.alert);
    this.node = el(
      ".desk.live",
      el(".row.head", parts.title, treeBadge(data), parts.block),
      this.#stage.node,
      this.#prompt,
      el(".row.bar", Object.values(this.#buttons)),
      el(
        "aside",
        parts.refusal,
        el(".card", el(".row", parts.count, parts.left), parts.bar),
        el(".card", meters.dwell.node, parts.trial),
        el(".card", meters.left.node, meters.right.node, parts.quality),
        parts.previous,
        parts.messages,
      ),
    );
  }

  follows({ data, participant }) {
    return data === this.data && participant === this.id;
  }

  async #send(name, text = "") {
    const refusal = await post(`${personPath(this.data, this.id)}/commands`, { name, text }).then(() => "", (error) => error.message);
    setText(this.#parts.refusal, refusal);
    return !refusal;
  }

  /** Runs `draw` only when `value` has changed, so that the page stays still and cheap. */
  #when(name, value, draw) {
    const key = JSON.stringify(value);
    if (this.#shown.get(name) !== key) draw(value);
    this.#shown.set(name, key);
  }

  update({ live, previous }) {
    const parts = this.#parts;
    const path = sessionPath(this.data, this.id, live.session);
    const { block } = live;
    setText(parts.title, `${this.id} · ${sessionName(live.session)}`);
    setText(parts.block, block && block.task !== "training" ? `Block ${block.number} of ${block.of}: ${block.block}, ${TASKS[block.task]}` : "");
    setText(parts.count, `${live.done} of ${live.planned}`);
    setText(parts.left, live.done < live.planned ? timeLeft(live.left_s) : "all shown");
    parts.bar.value = live.done / live.planned;
    setText(parts.previous, previous?.headline ? [previous.headline, ...previous.problems].join("\n") : "");
    parts.previous.classList.toggle("bad", previous?.state !== "usable");
    this.#showStage(live, path);
    this.#showControls(live, path);
    this.#showTrial(live);
    this.#showTracking(live);
    this.#showMessages(live);
    this.node.dataset.phase = live.phase;
    this.node.dataset.gazeHostUs = live.gaze_host_us ?? "";
  }

  #showStage({ phase, trial, screen, trails, eye, dwell, next_stimulus, gaze_host_us }, path) {
    if (next_stimulus) this.#stage.load(imagePath(path, next_stimulus));
    const image = phase === "image" && { src: imagePath(path, trial.stimulus), ...trial, dwell };
    this.#when("stage", [phase, gaze_host_us], () => this.#stage.draw({ screen, trails, ...image, eye }));
    this.#when("caption", PHASES[phase] ?? [], ([title, hint]) => fill(this.#parts.caption, el("strong", title), el("p.faint", hint)));
  }

  #showControls({ prompt, validation, phase, trial, calibrated }, path) {
    this.#when("prompt", [path, prompt], () => {
      const picture = prompt?.kind === "validation" && validation && `${path}/validations/${validation.n}`;
      const card = prompt ? promptCard(prompt, picture, (...command) => this.#send(...command)) : el("", { hidden: true });
      this.#prompt.replaceWith(card);
      this.#prompt = card;
      this.#stage.node.hidden = Boolean(prompt);
      setText(this.#parts.refusal, "");
      if (this.#recalibrationDue && prompt?.kind === "pause") this.#send("recalibrate");
      this.#recalibrationDue = false;
    });
    if (this.#pauseDue && phase !== "image") {
      this.#pauseDue = false;
      this.#send("pause");
    }
    const { pause, pauseLater, recalibrate, skip, mark, stop } = this.#buttons;
    pause.disabled = pauseLater.disabled = Boolean(prompt?.typing);
    pauseLater.ariaPressed = String(this.#pauseDue);
    recalibrate.disabled = Boolean(prompt) || !calibrated;
    stop.hidden = Boolean(prompt);
    skip.disabled = !["image", "cue"].includes(phase);
    mark.disabled = !trial;
  }

  #showTrial({ trial, phase, dwell, shown_s }) {
    this.#meters.dwell.set(dwell ?? 0, percent(dwell));
    const showing = phase === "image";
    const target = trial?.task === "free_viewing" || trial?.target_present ? "" : ", no target";
    const ended = trial && `${OUTCOMES[trial.outcome]}${trial.shown_ms ? ` after ${seconds(trial.shown_ms)}` : ""}`;
    const rows = [
      [trial ? `Trial ${trial.trial}` : "Trial", trial?.stimulus ?? "none yet"],
      showing ? ["Shown for", `${shown_s.toFixed(1)} s${target}`] : ["Outcome", ended ?? "–"],
    ];
    this.#when("trial", rows, () => fill(this.#parts.trial, facts(rows)));
  }

  #showTracking({ seen, eye, validation, late_frames }) {
    for (const name of ["left", "right"]) {
      const share = seen?.[name] ?? 0;
      this.#meters[name].set(share, seen ? (share ? percent(share) : "not seen") : "no data", Boolean(seen) && share < 0.3);
    }
    const rows = [
      ["Dwell uses", eye ? `the ${eye} eye` : "–"],
      ["Accuracy", validation ? `${degrees(validation.accuracy_deg)}, ${validation.passed ? "passed" : "failed"}` : "not measured"],
      ["Late frames", String(late_frames)],
    ];
    this.#when("quality", rows, () => fill(this.#parts.quality, facts(rows)));
  }

  #showMessages({ messages, phase, trial, session }) {
    const lasting = (event) => event.kind === "long_search" && phase === "image" && event.trial === trial.trial;
    const alert = messages.find((event) => event.event === "alert" && (event.age_s < ALERT_SHOWN_S || lasting(event)));
    setText(this.#parts.alert, alert?.text ?? "");
    this.#when("messages", [session, messages[0]?.n], () => {
      const lines = messages.map((event) => el(urgent(event) ? "p.message.warn" : "p.message", MESSAGES[event.event](event)));
      fill(this.#parts.messages, el("h2", "Alerts and notes"), lines.length ? lines : el("p.message.faint", "None so far."));
    });
  }
}
