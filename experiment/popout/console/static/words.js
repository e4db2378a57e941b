// The names that the operator reads.

export const TREES = { recorded: "Real", pilot: "Pilot", simulated: "Simulated" };

export const OUTCOMES = {
  viewed: "viewed",
  found: "found",
  absent_key: "no-target key",
  skipped: "skipped",
  interrupted: "interrupted",
  timed_out: "timed out",
};

export const TASKS = { free_viewing: "free viewing", search: "search", training: "practice" };

export const STATE_TONES = { usable: "good", doubtful: "bad", damaged: "bad" };

export const sessionName = (session) => (session === "training" ? "Training" : `Session ${session}`);

export const seconds = (ms) => (ms === null ? "–" : `${(ms / 1000).toFixed(2)} s`);

/** A failed command's output, without the checks that passed or the words meant for a terminal. */
export const refusal = (output) =>
  output
    .replaceAll("\r", "")
    .replace(/\n {8,}/g, " ")
    .replace(/^pass .*\n?/gm, "")
    .replace(/^FAIL +(.+?) {2,}(.*?) (Fix: .*)/gm, "$1: $2.\n$3\n")
    .replace(/^Error: /m, "")
    .replace(/add --reason "why"/, "start again with a reason");

export const percent = (share) => (share === null ? "–" : `${Math.round(share * 100)} %`);
