// Builds the page from nodes. Text only ever becomes a text node, so it cannot become markup.

/** `el("p.faint", {title: "x"}, "text", child)`. Children that are null or false are left out. */
export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const link = (spec, text, ...route) =>
  el(`a${spec}`, { href: `#/${route.map(encodeURIComponent).join("/")}` }, text);

export const button = (spec, text, onclick) => el(`button${spec}`, { type: "button", onclick }, text);

export const badge = (text, tone = "") => el(`span.badge${tone && `.${tone}`}`, text);

export const problemBox = (text = "") => el("p.notice.bad", { role: "alert" }, text);

export const facts = (rows) => el("dl", rows.map(([name, value]) => [el("dt", name), el("dd", value)]));

export const field = (label, control, hint) =>
  el(".field", el("label.field", label, control), hint && el("span.faint.small", hint));

export const tick = (text, properties) =>
  el("label.tick", el("input", { type: "checkbox", ...properties }), el("span", text));

export const choice = (options, value) =>
  el("select", options.map(([key, text]) => el("option", { value: key, selected: key === value }, text)));

export const table = (headings, rows) =>
  el(
    "table",
    el("thead", el("tr", headings.map((text) => el("th", text)))),
    el("tbody", rows.map((cells) => el("tr", cells.map((cell) => el("td", cell))))),
  );

/** Wraps an action so that its failure is shown in `box`. */
export const reporting = (box, action) => async (event) => {
  event?.preventDefault();
  setText(box, "");
  try {
    await action();
  } catch (error) {
    setText(box, error.message);
    box.scrollIntoView({ block: "center" });
  }
};
