// What stands above the shown transcript: its name, its size, and whether it is whole.
import { $, counted, setText } from "./dom.js";
import { on } from "./events.js";
import { current } from "./library.js";
import { checkedIn } from "./training.js";

function show() {
  $("result").hidden = !current;
  document.title = current ? `${current.facts.name} – deepspeech` : "deepspeech";
  if (!current) return;
  const { facts: { name, partial, damage, isDictated }, paragraphs, isRunning } = current;
  const words = paragraphs.reduce((sum, paragraph) => sum + paragraph.words.length, 0);
  const checked = `${checkedIn(current).length} of ${counted(paragraphs.length, "paragraph")} checked`;
  const remedy = isDictated ? "To get any missing words, save the audio and choose that file." : "Choose the file again for all of it.";
  const warnings = [partial && !isRunning && `This transcript is partial. ${partial} ${remedy}`, damage && `${damage}.`];
  setText($("name"), name);
  setText($("size"), `${counted(words, "word")}${isRunning ? " so far" : ""}, ${checked}`);
  setText($("warning"), warnings.filter(Boolean).join(" "));
}

on("open change", show);
