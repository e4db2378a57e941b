// Every address is relative, so each request carries the token that the page's own address has.

import { refusal } from "./words.js";

async function ask(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const get = (path) => ask(path);

export const post = (path, body) =>
  ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const personPath = (data, id) => `people/${data}/${encodeURIComponent(id)}`;

export const sessionPath = (data, id, session) => `${personPath(data, id)}/sessions/${session}`;

export const imagePath = (session, stimulus) => `${session}/images?stimulus=${encodeURIComponent(stimulus)}`;

let awaited = null;

/** Starts a command of popout, and resolves when it has ended, with its output. */
export async function runJob(kind, form) {
  const { number } = await post(`jobs/${kind}`, form);
  return new Promise((resolve) => (awaited = { number, resolve }));
}

export async function runJobOrFail(kind, form) {
  const job = await runJob(kind, form);
  if (job.failed) throw new Error(refusal(job.output));
}

export function settleJob(job) {
  if (!job || job.busy || job.number !== awaited?.number) return;
  awaited.resolve(job);
  awaited = null;
}
