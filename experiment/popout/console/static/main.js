// Shows the page that the address names, unless something is running. Then that page is taken out
// of the document, so that no field or link is left for the participant's keys to land in.

import { get, settleJob } from "./api.js";
import { checkPage } from "./check.js";
import { el, link, problemBox, setText } from "./dom.js";
import { LiveView } from "./live.js";
import { personPage, withdrawalPage } from "./person.js";
import { replayPage } from "./replay.js";
import { rosterPage } from "./roster.js";
import { startPage } from "./start.js";
import { TREES } from "./words.js";

const LIVE_POLL_MS = 25;
const IDLE_POLL_MS = 200;
const JOBS = {
  run: "Getting the session ready",
  "dry-run": "The dry run is working",
  check: "Checking the rig",
  analyse: "Making the report",
  fetch: "Fetching the tracker's file",
  stimuli: "Making the stimuli",
};

const main = document.querySelector("main");
const waiting = { title: el("h1"), detail: el("pre.faint") };
waiting.node = el(".page.waiting", el(".spinner"), waiting.title, waiting.detail);
let page = el(".page");
let busy = true;
let live = null;
let visit = 0;

function show(node) {
  if (main.firstChild !== node) main.replaceChildren(node);
}

function pageFor([first, part, id, action, ...rest]) {
  if (first === "check") return checkPage();
  const data = first in TREES ? first : "recorded";
  if (part === "new") return startPage(data);
  if (part !== "person") return rosterPage(data);
  if (action === "continue") return startPage(data, id);
  if (action === "withdraw") return withdrawalPage(data, id);
  return action === "replay" ? replayPage(data, id, ...rest) : personPage(data, id);
}

async function navigate() {
  const mine = ++visit;
  let next;
  try {
    next = await pageFor(location.hash.slice(2).split("/").map(decodeURIComponent));
  } catch (error) {
    next = el(".page.narrow", problemBox(error.message), link("", "Back to the participants"));
  }
  if (mine !== visit) return;
  page = next;
  if (!busy) show(page);
}

function showWaiting(job, running) {
  const own = job?.busy;
  const title = live ? "Saving the session" : own ? JOBS[job.command] : `${running.participant} is starting`;
  setText(waiting.title, title);
  setText(waiting.detail, running?.damage ?? (own && job.command !== "check" ? job.output.split("\n").at(-1) : ""));
  show(waiting.node);
}

function take({ job, running }) {
  busy = Boolean(running || job?.busy);
  document.body.classList.toggle("busy", busy);
  if (running?.live) {
    if (!live?.follows(running)) live = new LiveView(running);
    show(live.node);
    live.update(running);
  } else if (busy) {
    showWaiting(job, running);
  } else {
    if (live) {
      page = el(".page");
      history.replaceState(null, "", link("", "", live.data, "person", live.id).href);
      live = null;
      navigate();
    }
    show(page);
    settleJob(job);
  }
}

async function poll() {
  const now = await get("now").catch(() => null);
  document.querySelector("#offline").hidden = Boolean(now);
  setTimeout(poll, now?.running ? LIVE_POLL_MS : IDLE_POLL_MS);
  if (now) take(now);
}

// The participant's space bar lands here whenever the browser has the focus. It must do nothing.
for (const name of ["keydown", "keyup"]) {
  addEventListener(name, (event) => {
    const wanted = event.target.matches?.("input") || event.ctrlKey || event.metaKey || event.altKey;
    if (busy && !wanted && !["F5", "F11"].includes(event.key)) event.preventDefault();
  });
}
addEventListener("hashchange", navigate);
get("study").then(({ name }) => setText(document.querySelector("#study"), name));
navigate();
poll();
