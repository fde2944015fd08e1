// The words that the recognizer was unsure of: marking them, counting them, and going from one to the next.
import { $, counted, setText } from "./dom.js";
import { on } from "./events.js";
import { addLayer } from "./highlights.js";
import { current } from "./library.js";
import { spanOf } from "./paragraphs.js";
import { playFrom } from "./player.js";
import { goTo } from "./scrolling.js";
import { caret } from "./view.js";

const DOUBTFUL = 0.5; // confidence
const CONTEXT = 1; // seconds that are played on each side

function doubtsIn({ id, checked, words }) {
  return checked || id === current.draft ? [] : words.filter(word => word.confidence < DOUBTFUL);
}

const allDoubts = () => current.paragraphs.flatMap(paragraph => doubtsIn(paragraph).map(word => ({ id: paragraph.id, word })));

function nearest(isBackward) {
  const place = caret(), doubts = allDoubts();
  if (!place) return doubts.at(isBackward ? -1 : 0);
  const { paragraph: { id: here }, from, to } = place;
  if (isBackward) return doubts.findLast(({ id, word }) => id < here || (id === here && spanOf(word)[1] <= from));
  return doubts.find(({ id, word }) => id > here || (id === here && word.at >= to));
}

// Selects the word without the marks around it, so that typing replaces it and keeps those.
function visit({ id, word }) {
  const [, before, bare] = word.text.match(/^(\p{P}*)(.+?)\p{P}*$/u), from = word.at + before.length;
  playFrom(word.start - CONTEXT, word.end + CONTEXT);
  goTo(id, from, from + bare.length);
}

function showCount() {
  const count = current?.paragraphs.reduce((sum, paragraph) => sum + doubtsIn(paragraph).length, 0) ?? 0;
  setText($("doubt-count"), counted(count, "doubtful word"));
  setText($("doubts-left"), count.toLocaleString("en"));
  $("next-doubt").disabled = !count;
}

addLayer("doubtful", 0, paragraph => doubtsIn(paragraph).map(spanOf));
$("next-doubt").onclick = () => visit(nearest(false) ?? allDoubts()[0]);
// Past the last doubtful word, Tab does as it always does.
$("paragraphs").addEventListener("keydown", event => {
  const doubt = event.key === "Tab" && event.target.isContentEditable && nearest(event.shiftKey);
  if (!doubt) return;
  event.preventDefault();
  visit(doubt);
});
on("open change", showCount);
