// One participant: the verdict of each session, and their withdrawal.

import { get, personPath, post, runJobOrFail, sessionPath } from "./api.js";
import { badge, button, el, facts, field, fill, link, problemBox, reporting } from "./dom.js";
import { reload } from "./roster.js";
import { STATE_TONES, TREES, refusal, sessionName } from "./words.js";

export const treeBadge = (data) => badge(`${TREES[data]} data`, data === "recorded" ? "good" : "");

function sessionCard(data, id, part) {
  const summary = el(
    ".stack",
    el(".row", el("h2", sessionName(part.session)), badge(part.state, STATE_TONES[part.state])),
    part.headline && el("p", part.headline),
    part.problems.length > 0 && el("p.notice.bad.small", part.problems.join("\n")),
    part.done > 0 && el(".row", link(".button", "Replay trials", data, "person", id, "replay", part.session)),
  );
  return el(".card", el(".verdict", summary, part.rows && facts(part.rows)), part.rows && sessionDetails(data, id, part.session));
}

/** The notes and every validation of a session, fetched when they are first opened. */
function sessionDetails(data, id, session) {
  const path = sessionPath(data, id, session);
  const body = el(".stack");
  const ontoggle = async () => {
    const { notes, validations } = await get(path);
    fill(
      body,
      notes.map((text) => el("p.notice", text)),
      validations.map(({ n, purpose, passed }, index) => [
        el(".row", el("h2", `Validation ${index + 1}, ${purpose}`), badge(passed ? "passed" : "failed", passed ? "good" : "bad")),
        el("img.picture", { src: `${path}/validations/${n}`, alt: "Each eye's error at each point" }),
      ]),
      !notes.length && !validations.length && el("p.faint", "There are none."),
    );
  };
  return el("details.small", { ontoggle }, el("summary", "Notes and validations"), body);
}

export async function personPage(data, id) {
  const person = await get(personPath(data, id));
  const problem = problemBox(refusal(person.output.match(/^Error: .*/ms)?.[0] ?? ""));
  const due = person.sessions.some(({ state }) => state === "not begun" || state === "unfinished");
  const fetchFile = reporting(problem, () => runJobOrFail("fetch", { data, participant: id }).then(reload));
  const about = [
    person.enrolled_on && `Enrolled ${person.enrolled_on}`,
    person.rig.name && `rig ${person.rig.name}`,
    person.consent && "consent given",
    person.vision && `vision correction: ${person.vision}`,
    ...person.overrides,
  ];
  return el(
    ".page",
    link(".small", "← Participants", data),
    el(
      ".row",
      el("h1", person.id),
      treeBadge(data),
      el(".push"),
      person.sessions.some((part) => part.unfetched) && button("", "Fetch the tracker's file", fetchFile),
      due && link(".button.primary", "Continue", data, "person", id, "continue"),
    ),
    el("p.faint", about.filter(Boolean).join(" · ")),
    person.damage && problemBox(person.damage),
    problem,
    person.sessions.map((part) => sessionCard(data, id, part)),
    person.output && el("details.card", el("summary", "What the last run printed"), el("pre", person.output)),
    el(".row", link(".button.danger.push", "Withdraw…", data, "person", id, "withdraw")),
  );
}

export async function withdrawalPage(data, id) {
  const path = `${personPath(data, id)}/withdrawal`;
  const plan = await get(path);
  const list = (lines) => el("ul", lines.map((line) => el("li", line)));
  const reminders = el(".card", el("h2", "See to these yourself"), list(plan.reminders));
  const [typed, problem] = [el("input", { required: true, autocomplete: "off" }), problemBox()];
  const onsubmit = reporting(problem, async () => {
    await post(path, { confirmation: typed.value });
    const done = el("p.notice", "Their files are deleted, and the ID cannot be used again. Make the report again without them.");
    fill(form, el("h1", `${plan.id} is withdrawn`), done, reminders, link("", "← Participants", data));
  });
  const form = el(
    "form.page.narrow",
    { onsubmit },
    el(".row", el("h1", `Withdraw ${plan.id}`), treeBadge(data)),
    el(".card", el("h2", "These are deleted for good"), list(plan.listing)),
    reminders,
    el(".card", field("Type the ID to confirm", typed)),
    problem,
    el(".row", el("button.danger.armed", "Delete for good"), link(".push", "Cancel", data, "person", id)),
  );
  return form;
}
