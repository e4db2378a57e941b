// The operator's controls while a session runs. The participant's keys may land in this window, so
// no button here ever takes the focus or answers to a key.

import { el, setText } from "./dom.js";

const TITLES = {
  pause: "Paused",
  calibration: "Calibration",
  validation: "Validation",
  drift: "Drift check",
  tracker: "The tracker is not answering",
};
const ARMED_MS = 4000;

export function mouseButton(spec, text, action) {
  const onclick = (event) => event.detail > 0 && action(event); // a click made by a key counts 0
  return el(`button${spec}`, { type: "button", tabIndex: -1, onmousedown: (event) => event.preventDefault(), onclick }, text);
}

/** It takes two clicks, since a slip would cost the image on the screen. */
export function stopButton(stop) {
  const arm = (armed) => {
    node.classList.toggle("armed", armed);
    setText(node, armed ? "Click again to stop" : "Stop");
  };
  const node = mouseButton(".danger.push", "Stop", (event) => {
    if (node.classList.contains("armed")) return stop(event);
    arm(true);
    setTimeout(arm, ARMED_MS, false);
  });
  return node;
}

/** What the session is asking the operator. `send` resolves to whether a command was taken. */
export function promptCard(prompt, picture, send) {
  const overriding = "override" in prompt.choices;
  const label = overriding ? "A reason to go on, or a note" : "A note for the record";
  const text = prompt.typing && el("input", { ariaLabel: label, placeholder: label, autocomplete: "off", maxLength: 2000 });
  const saveNote = async () => {
    const typed = text && text.value.trim();
    if (typed && (await send("note", typed))) text.value = "";
  };
  const choose = async (name) => {
    if (name === "override") {
      text.setCustomValidity(text.value.trim() ? "" : "Type the reason here first.");
      return text.reportValidity() && send(name, text.value);
    }
    await saveNote();
    return send(name);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    if (!overriding) saveNote();
  };
  const choices = Object.entries(prompt.choices).map(([name, words], index) =>
    name === "quit"
      ? mouseButton(".danger", "Stop", () => choose(name))
      : mouseButton(index ? "" : ".primary", words, () => choose(name)),
  );
  return el(
    ".card.prompt",
    el("h1", TITLES[prompt.kind]),
    prompt.kind === "pause" ? el("p.faint", `The participant reads: “${prompt.text}”`) : el("p", prompt.text),
    picture && el("img.picture", { src: picture, alt: "Each eye's error at each point" }),
    el(".row.choices", choices),
    text && el("form.row", { onsubmit, oninput: () => text.setCustomValidity("") }, text, mouseButton("", "Save note", saveNote)),
  );
}
