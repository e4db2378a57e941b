// Draws the participant's screen: the image, dimmed, with the trigger box and the gaze trail.

import { el, setText } from "./dom.js";

const [BOX, GAZE, EDGE, EMPTY] = ["#56b4e9", "#ffb52e", "#0c0d10", "#1c1f24"];
const IMAGE_BRIGHTNESS = 0.55;

export class Stage {
  #canvas = el("canvas", { role: "img", ariaLabel: "The participant's screen" });
  #images = new Map();
  #scene = null;
  #backdrop = el("canvas"); // the image at the stage's size, scaled once for each trial
  node = el(".stage", this.#canvas);

  constructor() {
    new ResizeObserver(() => this.draw(this.#scene)).observe(this.node);
  }

  /** Starts to fetch an image, so that it is there when its trial begins. */
  load(src) {
    if (!this.#images.has(src)) {
      this.#images.set(src, el("img", { src, onload: () => this.draw(this.#scene) }));
      if (this.#images.size > 3) this.#images.delete(this.#images.keys().next().value);
    }
    return this.#images.get(src);
  }

  /** scene: screen, trails, eye, and for an image src, origin_px, box_px and dwell. */
  draw(scene) {
    this.#scene = scene;
    if (!scene) return;
    const canvas = this.#canvas;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const { width_px, height_px } = scene.screen;
    const zoom = Math.min(width / width_px, height / height_px);
    if (!zoom) return;
    const placing = [zoom, 0, 0, zoom, (width - width_px * zoom) / 2, (height - height_px * zoom) / 2];
    this.#paintBackdrop(scene, placing);
    const pen = canvas.getContext("2d");
    pen.resetTransform();
    pen.drawImage(this.#backdrop, 0, 0);
    pen.setTransform(...placing);
    pen.lineJoin = pen.lineCap = "round";
    const unit = devicePixelRatio / zoom;
    if (scene.src && scene.box_px) drawBox(pen, scene.box_px, scene.dwell ?? 0, unit);
    if (scene.trails) drawGaze(pen, scene.trails, scene.eye ?? "left", unit);
  }

  #paintBackdrop({ screen, src, origin_px }, placing) {
    const { width, height } = this.#canvas;
    const image = src && this.load(src).naturalWidth > 0 && this.load(src);
    const painted = JSON.stringify([image && src, origin_px, placing]);
    if (this.#backdrop.dataset.painted === painted) return;
    this.#backdrop.dataset.painted = painted;
    const pen = Object.assign(this.#backdrop, { width, height }).getContext("2d");
    pen.fillStyle = EDGE;
    pen.fillRect(0, 0, width, height);
    pen.setTransform(...placing);
    pen.fillStyle = EMPTY;
    pen.fillRect(0, 0, screen.width_px, screen.height_px);
    Object.assign(pen, { globalAlpha: IMAGE_BRIGHTNESS, imageSmoothingQuality: "high" });
    if (image) pen.drawImage(image, ...origin_px);
  }
}

/** A dark edge keeps a line visible on any image. */
function stroke(pen, path, colour, width, unit) {
  for (const [style, extra] of [[EDGE, 2], [colour, 0]]) {
    Object.assign(pen, { strokeStyle: style, lineWidth: (width + extra) * unit });
    pen.stroke(path);
  }
}

function drawBox(pen, [left, top, right, bottom], dwell, unit) {
  const path = new Path2D();
  path.rect(left, top, right - left, bottom - top);
  stroke(pen, path, BOX, 1.5, unit);
  if (dwell > 0) {
    const round = 2 * (right - left + bottom - top);
    pen.setLineDash([dwell * round, round]);
    stroke(pen, path, BOX, 6, unit);
    pen.setLineDash([]);
  }
}

function drawGaze(pen, trails, eye, unit) {
  const trail = new Path2D();
  let lost = true;
  for (const [x, y] of trails[eye]) {
    if (x !== null) trail[lost ? "moveTo" : "lineTo"](x, y);
    lost = x === null;
  }
  stroke(pen, trail, GAZE, 2, unit);
  for (const [name, points] of Object.entries(trails)) {
    const [x, y] = points.at(-1) ?? [null];
    if (x === null) continue;
    const ring = new Path2D();
    ring.arc(x, y, (name === eye ? 13 : 4) * unit, 0, 2 * Math.PI);
    stroke(pen, ring, name === eye ? GAZE : "#d9dde2", name === eye ? 3 : 1.5, unit);
  }
}

/** A named bar with its value in words. */
export function meter(name) {
  const [bar, text] = [el("progress", { value: 0, ariaLabel: name }), el("span")];
  const set = (share, words, low = false) => {
    bar.value = share;
    bar.classList.toggle("low", low);
    text.classList.toggle("warn", low);
    setText(text, words);
  };
  return { node: el(".meter", el("span.faint", name), bar, text), set };
}
