// The shown transcript's paragraphs as elements. Each holds plain text, which the browser itself edits.
import { selectionIn } from "./caret.js";
import { $, clock, setText } from "./dom.js";
import { on } from "./events.js";
import { current } from "./library.js";

const rows = new Map(); // by the paragraph's id
export const inSight = new Set(); // ids
export const sight = new EventTarget(); // tells when those change

const observer = new IntersectionObserver(entries => {
  for (const { target, isIntersecting } of entries) inSight[isIntersecting ? "add" : "delete"](target.dataset.id);
  sight.dispatchEvent(new Event("change"));
}, { rootMargin: "300px" });

export const textOf = id => rows.get(id)?.querySelector(".text");
export const paragraphAt = node => current?.get(node?.closest?.(".paragraph")?.dataset.id);

// {paragraph, from, to}, if the caret is in the text.
export function caret() {
  const node = getSelection().anchorNode, paragraph = paragraphAt(node instanceof Text ? node.parentElement : node);
  const span = paragraph && selectionIn(textOf(paragraph.id));
  return span ? { paragraph, from: span[0], to: span[1] } : null;
}

function addRow(id) {
  const row = $("paragraph").content.firstElementChild.cloneNode(true);
  const previous = rows.get(current.beside(id, -1)?.id);
  row.dataset.id = id;
  if (previous) previous.after(row);
  else $("paragraphs").prepend(row);
  rows.set(id, row);
  observer.observe(row);
  return row;
}

function removeRow(id) {
  if (!rows.has(id)) return;
  observer.unobserve(rows.get(id));
  rows.get(id).remove();
  rows.delete(id);
  inSight.delete(id);
}

function draw({ id, text, start, checked }) {
  const row = rows.get(id) ?? addRow(id), isDraft = id === current.draft;
  row.classList.toggle("draft", isDraft);
  setText(row.querySelector(".time"), clock(start));
  Object.assign(row.querySelector("input"), { checked, disabled: isDraft });
  setText(textOf(id), text);
  const editable = isDraft ? "false" : "plaintext-only";
  if (textOf(id).contentEditable !== editable) textOf(id).contentEditable = editable;
}

on("open", () => {
  [...rows.keys()].forEach(removeRow);
  current?.paragraphs.forEach(draw);
});
on("change", (transcript, { put = [], removed = [] }) => {
  if (transcript !== current) return;
  removed.forEach(removeRow);
  put.forEach(draw);
});
