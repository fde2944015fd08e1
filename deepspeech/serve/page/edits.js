// What the user can do to the shown transcript's paragraphs.
import { current } from "./library.js";
import { joined, retyped, split } from "./paragraphs.js";
import { goTo, reveal } from "./scrolling.js";
import { caret } from "./view.js";

// A run of typing is timed against the paragraph as it was at first, so a word that is erased and typed anew
// gets the time of the old one.
let typing = {};

const isFinal = paragraph => paragraph && paragraph.id !== current.draft;

export function withText(paragraph, text) {
  const earliest = current.beside(paragraph.id, -1)?.end ?? 0;
  const latest = current.beside(paragraph.id, 1)?.start ?? current.audio.seconds;
  return retyped(paragraph, text, { separator: current.facts.separator, earliest, latest });
}

export function type(paragraph, text) {
  const original = typing.latest === paragraph ? typing.original : paragraph;
  typing = { original, latest: withText(original, text) };
  current.edit({ put: [typing.latest] }, paragraph.id);
}

export function splitAtCaret() {
  const { paragraph, from, to } = caret() ?? {};
  if (!isFinal(paragraph)) return;
  const [first, second] = split(withText(paragraph, `${paragraph.text.slice(0, from)} ${paragraph.text.slice(to)}`), from);
  const id = current.newId(paragraph.id);
  current.edit({ put: [first, { ...second, id }] });
  goTo(id, 0);
}

export function joinToPrevious(second) {
  const first = isFinal(second) && current.beside(second.id, -1);
  if (!first) return;
  const both = joined(first, second, current.facts.separator);
  current.edit({ put: [both], removed: [second.id] });
  goTo(both.id, both.text.length - second.text.trimStart().length);
}

export function setChecked(paragraph, checked) {
  if (isFinal(paragraph)) current.edit({ put: [{ ...paragraph, checked }] });
}

// Ticks the caret's paragraph and moves to the next, or takes its tick away.
export function checkAtCaret() {
  const { paragraph } = caret() ?? {};
  if (!paragraph) return;
  setChecked(paragraph, !paragraph.checked);
  const next = current.beside(paragraph.id, 1);
  if (!paragraph.checked && isFinal(next)) goTo(next.id, 0);
}

export function retrace(isRedo) {
  const step = current?.history.step(isRedo, change => current.commit(change));
  if (!step) return;
  const [now] = step.change.put, before = step.reverse.put.find(({ id }) => id === now.id)?.text ?? "";
  if (now.text === before) return reveal(now.id, 0);
  let same = 0;
  while (same < now.text.length && now.text[same] === before[same]) same++;
  goTo(now.id, step.change.put.length === step.reverse.put.length ? same + Math.max(now.text.length - before.length, 0) : same);
}
