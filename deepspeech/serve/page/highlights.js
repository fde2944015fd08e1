// Colouring words without touching the DOM, so that the caret and an input method are never disturbed.
// Only the paragraphs in sight get ranges, so a long transcript costs no more than a short one.
import { rangeIn } from "./caret.js";
import { on } from "./events.js";
import { current } from "./library.js";
import { inSight, sight, textOf } from "./view.js";

const layers = new Map();
let isDue = false;

// `spansIn` gives a paragraph's [from, to] pairs. The style sheet has a ::highlight of the same name.
export function addLayer(name, priority, spansIn) {
  layers.set(name, { priority, spansIn });
}

export function repaint() {
  if (!isDue && CSS.highlights) requestAnimationFrame(paint);
  isDue = true;
}

function paint() {
  isDue = false;
  const paragraphs = [...inSight].map(id => current?.get(id)).filter(Boolean);
  for (const [name, { priority, spansIn }] of layers) {
    const highlight = Object.assign(new Highlight(), { priority });
    for (const paragraph of paragraphs) {
      for (const span of spansIn(paragraph)) highlight.add(rangeIn(textOf(paragraph.id), ...span));
    }
    CSS.highlights.set(name, highlight);
  }
}

on("open change", repaint);
sight.addEventListener("change", repaint);
