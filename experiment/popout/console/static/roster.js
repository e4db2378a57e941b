// The participants of one tree, and its report.

import { get, runJobOrFail } from "./api.js";
import { badge, button, el, link, problemBox, reporting, table } from "./dom.js";
import { STATE_TONES, TREES, sessionName } from "./words.js";

const SESSIONS = ["training", "1", "2"];
const EMPTY = {
  recorded: "Check the rig, then add the first one. To rehearse, choose a dry run.",
  pilot: "A pilot can run part of the study, with changed settings. It is kept apart from real data.",
  simulated: "A dry run needs no tracker and no person. The mouse can also stand in for gaze.",
};

export const reload = () => dispatchEvent(new Event("hashchange"));

function progressCell(part) {
  if (!part || part.state === "not begun") return el("span.faint", part ? "not begun" : "–");
  return el(
    "span.row",
    badge(part.state, STATE_TONES[part.state]),
    part.planned > 0 && el("span.faint.small", `${part.done} / ${part.planned}`),
    part.unfetched && badge("file not fetched", "bad"),
  );
}

function peopleCard(data, people) {
  if (!people.length) return el(".card.empty", el("h2", "No participants yet"), el("p.faint", EMPTY[data]));
  const rows = people.map((person) => [
    link("", person.id, data, "person", person.id),
    person.damage ? badge("damaged", "bad") : el("span.faint", person.enrolled_on),
    ...SESSIONS.map((session) => progressCell(person.sessions.find((part) => part.session === session))),
  ]);
  return el(".card", table(["ID", "Enrolled", ...SESSIONS.map(sessionName)], rows));
}

const jobButton = (problem, text, kind, form) =>
  button("", text, reporting(problem, () => runJobOrFail(kind, form).then(reload)));

export const stimuliCard = (study, problem) =>
  !study.has_stimuli &&
  el(".card", el(".row", "This study has no stimuli yet.", el(".push"), jobButton(problem, "Make the stimuli", "stimuli", {})));

function reportAge({ report_made, report_behind }) {
  if (!report_made) return el("span.faint", "There is no report yet.");
  if (report_behind) return el("span.warn", `The report of ${report_made} lacks the latest recordings.`);
  return el("span.faint", `The report is from ${report_made}.`);
}

export async function rosterPage(data) {
  const [study, tree] = await Promise.all([get("study"), get(`people/${data}`)]);
  const problem = problemBox();
  const tabs = Object.entries(TREES).map(([key, name]) =>
    Object.assign(link("", `${name} (${tree.counts[key]})`, key), { ariaCurrent: String(key === data) }),
  );
  return el(
    ".page",
    el(".row", el("h1", "Participants"), link(".button.primary.push", "New participant", data, "new")),
    study.problems.map((text) => problemBox(text)),
    stimuliCard(study, problem),
    el("nav.tabs", tabs),
    problem,
    tree.people.length > 0 &&
      el(
        ".row",
        reportAge(tree),
        el(".push"),
        tree.report_made && el("a.button", { href: `results/${data}/report.html`, target: "_blank" }, "Open the report"),
        jobButton(problem, tree.report_made ? "Make it again" : "Make the report", "report", { data }),
      ),
    peopleCard(data, tree.people),
    tree.withdrawn.length > 0 && el("p.faint.small", `Withdrawn: ${tree.withdrawn.join(", ")}`),
  );
}
