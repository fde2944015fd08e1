// Keeping words in view, between the bars at the top and the foot of the window.
import { rectOf, select } from "./caret.js";
import { $ } from "./dom.js";
import { on } from "./events.js";
import { current } from "./library.js";
import { textOf } from "./view.js";

const HANDS_OFF_MS = 3000; // after the user has scrolled or typed
const MARGIN = 12; // pixels

let handledAt = -Infinity;

export function reveal(id, from, to = from) {
  const { top, bottom } = rectOf(textOf(id), from, to);
  const ceiling = $("tools").offsetHeight + MARGIN, floor = $("dock").getBoundingClientRect().top - MARGIN;
  if (top < ceiling || bottom > floor) scrollBy(0, (top + bottom - ceiling - floor) / 2);
}

// `reveal`, unless the user is busy elsewhere.
export function follow(id, from, to) {
  if (performance.now() - handledAt > HANDS_OFF_MS) reveal(id, from, to);
}

export function resumeFollowing() {
  handledAt = -Infinity;
}

export function goTo(id, from, to = from) {
  select(textOf(id), from, to);
  reveal(id, from, to);
}

for (const type of ["wheel", "touchmove", "mousedown", "beforeinput", "keydown"]) {
  addEventListener(type, () => { handledAt = performance.now(); }, { passive: true, capture: true });
}

// On a narrow screen, the transcript is below the list.
on("open", () => current && scrollTo(0, $("result").parentElement.offsetTop));

// Live words
on("change", (transcript, { put }) => {
  const last = transcript === current && transcript.isLive && put?.at(-1);
  if (last && !document.activeElement.isContentEditable) follow(last.id, last.text.length);
});
