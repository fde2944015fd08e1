// The mouse, the keys and the buttons that edit the text.
import { rectOf, select, selectionIn } from "./caret.js";
import { $ } from "./dom.js";
import { joinToPrevious, retrace, setChecked, splitAtCaret, type } from "./edits.js";
import { on } from "./events.js";
import { current } from "./library.js";
import { playWord } from "./player.js";
import { goTo } from "./scrolling.js";
import { caret, paragraphAt, textOf } from "./view.js";

const COMMANDS = {
  insertParagraph: splitAtCaret,
  insertLineBreak: splitAtCaret,
  historyUndo: () => retrace(false),
  historyRedo: () => retrace(true),
};
const LINE_BREAK = /[\n\r\t\u2028\u2029]/g;

function onInput({ target, isComposing }) {
  const paragraph = paragraphAt(target);
  if (target.type === "checkbox") return setChecked(paragraph, target.checked);
  // A browser leaves a line break in an emptied element, and a paste can bring more.
  const raw = target.textContent, text = raw === "\n" ? "" : raw.replace(LINE_BREAK, " "), span = selectionIn(target);
  if (text !== paragraph.text) type(paragraph, text);
  if (text === raw || isComposing) return;
  target.textContent = text;
  if (span) select(target, Math.min(span[1], text.length));
}

// Each paragraph is edited on its own, so the keys that cross from one to the next are handled here.
function crossing({ key }, { paragraph, from }) {
  const { id, text } = paragraph, previous = current.beside(id, -1), next = current.beside(id, 1);
  const isOnLineOf = at => Math.abs(rectOf(textOf(id), from).top - rectOf(textOf(id), at).top) < 2;
  const [back, forth] = textOf(id).matches(":dir(rtl)") ? ["ArrowRight", "ArrowLeft"] : ["ArrowLeft", "ArrowRight"];
  if (previous) {
    if (key === "Backspace" && from === 0) return () => joinToPrevious(paragraph);
    if ((key === back && from === 0) || (key === "ArrowUp" && isOnLineOf(0))) return () => goTo(previous.id, previous.text.length);
  }
  if (next && next.id !== current.draft) {
    if (key === "Delete" && from === text.length) return () => joinToPrevious(next);
    if ((key === forth && from === text.length) || (key === "ArrowDown" && isOnLineOf(text.length))) return () => goTo(next.id, 0);
  }
  return null;
}

function onKey(event) {
  const place = event.target.isContentEditable && caret();
  if (!place || place.from !== place.to || event.isComposing || event.shiftKey) return;
  const action = crossing(event, place);
  if (!action) return;
  event.preventDefault();
  action();
}

function onClick({ target }) {
  const paragraph = paragraphAt(target), place = caret();
  if (target.matches(".time")) return playWord(paragraph);
  if (!target.matches(".text") || !place || place.from !== place.to) return;
  const word = paragraph.words.findLast(({ at }) => at <= place.from);
  if (word) playWord(word);
}

function showButtons() {
  const paragraph = caret()?.paragraph;
  $("undo").disabled = !current?.history.undos.length;
  $("redo").disabled = !current?.history.redos.length;
  $("split").disabled = !paragraph;
  $("join").disabled = !paragraph || paragraph === current.paragraphs[0];
}

$("paragraphs").addEventListener("beforeinput", event => {
  if (!(event.inputType in COMMANDS)) return;
  event.preventDefault();
  COMMANDS[event.inputType]();
});
$("paragraphs").addEventListener("input", onInput);
$("paragraphs").addEventListener("keydown", onKey);
$("paragraphs").addEventListener("click", onClick);
$("undo").onclick = COMMANDS.historyUndo;
$("redo").onclick = COMMANDS.historyRedo;
$("split").onclick = splitAtCaret;
$("join").onclick = () => joinToPrevious(caret()?.paragraph);
// These buttons leave the caret in the text, and a phone's keyboard open.
for (const id of ["buttons", "play", "back"]) $(id).addEventListener("mousedown", event => event.preventDefault());
document.addEventListener("selectionchange", showButtons);
on("open change", () => queueMicrotask(showButtons)); // the history is written after the change
