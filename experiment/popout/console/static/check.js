// The checks of a rig, before a participant comes.

import { get, runJob } from "./api.js";
import { badge, button, choice, el, field, fill, problemBox, reporting, table } from "./dom.js";
import { stimuliCard } from "./roster.js";

export const rigChoice = (rigs, name) =>
  choice(rigs.map((rig) => [rig.name, rig.simulated ? rig.name : `${rig.name} (${rig.sample_rate_hz} Hz)`]), name);

/** Libraries may print before and after the findings. */
function findingsIn(output) {
  try {
    return JSON.parse(output.match(/^\{.*\}\r?$/ms)[0]).findings;
  } catch {
    throw new Error(output);
  }
}

export async function check(rig, into) {
  fill(into);
  const findings = findingsIn((await runJob("check", { rig })).output);
  const failed = findings.filter((finding) => !finding.passed);
  const rows = [...failed, ...findings.filter((finding) => finding.passed)].map((finding) => [
    finding.passed ? badge("passed", "good") : badge("failed", "bad"),
    finding.name,
    [el("p.faint", finding.detail), !finding.passed && el("p", finding.fix)],
  ]);
  const headline = failed.length ? `${failed.length} of ${findings.length} checks failed` : "Every check passed";
  fill(into, el(".card", el("h2", `${headline} on ${rig}`), table(["", "Check", "What was found"], rows)));
}

function monitorNote(rig) {
  if (!rig || rig.simulated) return "";
  const days = rig.monitor_age_days;
  const age = days === null ? "has never been measured" : `was measured ${Math.floor(days)} days ago`;
  const command = el("code", `popout monitor --rig ${rig.name}`);
  return [`This monitor ${age}. Measuring it is the one task that needs a terminal: `, command];
}

export async function checkPage() {
  const study = await get("study");
  const [rig, note, problem, result] = [rigChoice(study.rigs, study.default_rig), el("p.faint.small"), problemBox(), el("")];
  rig.onchange = () => fill(note, monitorNote(study.rigs.find(({ name }) => name === rig.value)));
  rig.onchange();
  return el(
    ".page.narrow",
    el("h1", "Check the rig"),
    study.problems.map((text) => problemBox(text)),
    stimuliCard(study, problem),
    el(
      ".card",
      el("p", "This tests the stimuli, the screen, the tracker and the disk. It takes over the participant's screen for a few seconds."),
      field("Rig", rig),
      note,
      el(".row", button(".primary", "Run the checks", reporting(problem, () => check(rig.value, result)))),
    ),
    problem,
    result,
  );
}
