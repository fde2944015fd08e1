// Find and replace.
import { $, counted, setText } from "./dom.js";
import { withText } from "./edits.js";
import { on } from "./events.js";
import { addLayer, repaint } from "./highlights.js";
import { current } from "./library.js";
import { goTo, reveal } from "./scrolling.js";

const LETTER = String.raw`[\p{L}\p{M}\p{N}]`;

let pattern = null, matches = [];
let place = { id: "", from: 0 }; // the chosen match is the first from here on

const chosen = () => matches.find(({ id, from }) => id > place.id || (id === place.id && from >= place.from)) ?? matches[0];

function spansIn({ id, text }) {
  if (!pattern || id === current.draft) return [];
  return Array.from(text.matchAll(pattern), match => [match.index, match.index + match[0].length]);
}

function search() {
  const literal = $("find-text").value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const source = $("whole-words").checked ? `(?<!${LETTER})${literal}(?!${LETTER})` : literal;
  pattern = literal && current && !$("find").hidden ? new RegExp(source, $("match-case").checked ? "gu" : "giu") : null;
  const matchesIn = paragraph => spansIn(paragraph).map(([from, to]) => ({ id: paragraph.id, from, to }));
  matches = pattern ? current.paragraphs.flatMap(matchesIn) : [];
  for (const id of ["find-previous", "find-next", "replace", "replace-all"]) $(id).disabled = !matches.length;
  showChosen();
}

function showChosen() {
  const ordinal = matches.length ? `${matches.indexOf(chosen()) + 1} of ` : "";
  setText($("find-count"), pattern ? ordinal + counted(matches.length, "match", "matches") : "");
  repaint();
}

function step(by) {
  if (!matches.length) return;
  place = matches.at((matches.indexOf(chosen()) + by) % matches.length);
  showChosen();
  reveal(place.id, place.from, place.to);
}

function replace() {
  if (!matches.length) return;
  const { id, from, to } = chosen(), paragraph = current.get(id), replacement = $("replacement").value;
  place = { id, from: from + replacement.length };
  current.edit({ put: [withText(paragraph, paragraph.text.slice(0, from) + replacement + paragraph.text.slice(to))] });
  step(0);
}

function replaceAll() {
  const count = matches.length, paragraphs = [...new Set(matches.map(({ id }) => current.get(id)))];
  const replaced = text => text.replace(pattern, () => $("replacement").value);
  current.edit({ put: paragraphs.map(paragraph => withText(paragraph, replaced(paragraph.text))) });
  setText($("find-count"), `${count.toLocaleString("en")} replaced`);
}

export function setFinding(isOpen) {
  const match = chosen(), selected = getSelection().toString();
  if (isOpen && selected && document.activeElement.isContentEditable) $("find-text").value = selected;
  $("find").hidden = !isOpen;
  $("open-find").ariaExpanded = String(isOpen);
  search();
  if (isOpen) $("find-text").select();
  else if (match) goTo(match.id, match.from, match.to);
  else $("open-find").focus();
}

addLayer("match", 1, spansIn);
addLayer("chosen", 2, paragraph => [chosen()].filter(match => match?.id === paragraph.id).map(({ from, to }) => [from, to]));
$("open-find").onclick = () => setFinding($("find").hidden);
$("find-text").oninput = $("whole-words").onchange = $("match-case").onchange = () => {
  search();
  step(0);
};
$("find-previous").onclick = () => step(-1);
$("find-next").onclick = () => step(1);
$("replace").onclick = replace;
$("replace-all").onclick = replaceAll;
$("find").onkeydown = event => {
  if (event.isComposing) return;
  if (event.key === "Escape") setFinding(false);
  else if (event.key === "Enter" && event.target === $("find-text")) step(event.shiftKey ? -1 : 1);
  else if (event.key === "Enter" && event.target === $("replacement")) replace();
  else return;
  event.preventDefault();
};
on("open change", () => $("find").hidden || search());
