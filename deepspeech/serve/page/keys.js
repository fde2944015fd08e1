// The keys that work anywhere on the page, and so while typing.
import { checkAtCaret, retrace } from "./edits.js";
import { setFinding } from "./find.js";
import { current } from "./library.js";
import { changeSpeed, skip, STEP, toggle } from "./player.js";

// With Ctrl, or on a Mac with Command
const SHORTCUTS = {
  j: () => skip(-STEP),
  k: () => skip(STEP),
  ",": () => changeSpeed(-1),
  ".": () => changeSpeed(1),
  f: () => setFinding(true),
  enter: checkAtCaret,
};
const HISTORY = { z: ({ shiftKey }) => retrace(shiftKey), y: () => retrace(true) };

function actionFor({ key = "", code, ctrlKey, metaKey, altKey, target }) {
  if (key === "Escape") return toggle;
  if (!(ctrlKey || metaKey) || altKey) return null;
  const name = (/^[ -~]+$/.test(key) ? key : code.replace("Key", "")).toLowerCase(); // a Cyrillic layout has no z
  const hasOwnHistory = target.matches("textarea, input[type=text], input[type=password]");
  return SHORTCUTS[name] ?? (hasOwnHistory ? null : HISTORY[name]);
}

addEventListener("keydown", event => {
  const action = current && !event.defaultPrevented && !event.isComposing && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action(event);
});
