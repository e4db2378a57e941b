// Any recorded trial, with a time slider.

import { get, imagePath, sessionPath } from "./api.js";
import { button, el, facts, fill, link, problemBox, reporting, setText } from "./dom.js";
import { treeBadge } from "./person.js";
import { Stage, meter } from "./stage.js";
import { OUTCOMES, TASKS, percent, seconds, sessionName } from "./words.js";

function trialFacts(trial) {
  const verdict = { true: ", correct", false: ", wrong" }[trial.correct] ?? "";
  const times = [["First entry", trial.first_entry_ms], ["Dwell ended", trial.dwell_end_ms], ["Key", trial.key_ms]];
  return facts([
    ["Task", TASKS[trial.task]],
    ["Outcome", OUTCOMES[trial.outcome] + verdict + (trial.near_miss ? "; possibly tracker error" : "")],
    ...times.filter(([, ms]) => ms !== null).map(([name, ms]) => [name, seconds(ms)]),
    ["Data loss", `${percent(trial.loss_share)}, ${trial.eye} eye`],
  ]);
}

export async function replayPage(data, id, session, wanted) {
  const path = sessionPath(data, id, session);
  const { trials } = await get(path);
  if (!trials.length) throw new Error("This session has no trials yet.");
  const [stage, dwell, about, title, problem] = [new Stage(), meter("Dwell"), el(""), el("span.faint.push"), problemBox()];
  const slider = el("input", { type: "range", min: 0, step: 1, ariaLabel: "Time since onset" });
  const clock = el("output");
  const play = button(".primary.play", "Play", () => setPlaying(!playing));
  let [shown, playing, chosen] = [null, null, null];

  function draw() {
    if (!shown) return;
    const count = shown.time_ms.findLastIndex((ms) => ms <= slider.valueAsNumber) + 1;
    const trails = Object.fromEntries(Object.entries(shown.trails).map(([eye, points]) => [eye, points.slice(0, count)]));
    const progress = shown.dwell && (shown.dwell[count - 1] ?? 0);
    stage.draw({ ...shown.trial, screen: shown.screen, src: imagePath(path, shown.trial.stimulus), trails, dwell: progress });
    dwell.set(progress ?? 0, percent(progress));
    setText(clock, `${seconds(slider.valueAsNumber)} of ${seconds(Number(slider.max))}`);
  }

  function setPlaying(on) {
    if (on && slider.value === slider.max) slider.value = 0;
    playing = on ? { zeroMs: performance.now() - slider.valueAsNumber } : null;
    setText(play, on ? "Pause" : "Play");
    const mine = playing;
    const step = () => {
      if (playing !== mine) return;
      slider.value = performance.now() - mine.zeroMs;
      draw();
      if (slider.value === slider.max || !slider.isConnected) setPlaying(false);
      else requestAnimationFrame(step);
    };
    if (on) step();
  }

  async function choose(number) {
    setPlaying(false);
    chosen = number;
    rows.forEach((row, index) => (row.ariaCurrent = String(trials[index].trial === number)));
    const loaded = await get(`${path}/trials/${number}`);
    if (chosen !== number) return;
    shown = loaded;
    slider.max = Math.ceil(Math.max(shown.time_ms.at(-1) ?? 0, shown.trial.shown_ms ?? 0));
    slider.value = slider.max;
    setText(title, `Trial ${number}: ${shown.trial.stimulus}`);
    fill(about, trialFacts(shown.trial));
    draw();
  }

  const rows = trials.map((trial) => {
    const doubtful = trial.marked || trial.near_miss || trial.correct === false || trial.outcome === "interrupted";
    const outcome = el(doubtful ? "span.warn" : "span.faint", `${trial.marked ? "marked, " : ""}${OUTCOMES[trial.outcome]}`);
    const row = link("", [el("span.faint", trial.trial), el("span", trial.stimulus), outcome], data, "person", id, "replay", session, trial.trial);
    row.onclick = reporting(problem, () => {
      history.replaceState(null, "", row.href);
      return choose(trial.trial);
    });
    return row;
  });
  slider.oninput = () => {
    setPlaying(false);
    draw();
  };
  await reporting(problem, () => choose(Number(wanted ?? trials[0].trial)))();
  return el(
    ".desk",
    el(".row.head", link("", `← ${id}`, data, "person", id), el("h1", `Replay of ${sessionName(session).toLowerCase()}`), treeBadge(data), title),
    stage.node,
    el(".row.bar", play, slider, clock),
    el("aside", problem, el(".card.about", dwell.node, about), el("nav.card.rest.trials", rows)),
  );
}
