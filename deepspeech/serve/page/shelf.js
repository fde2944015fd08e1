// The list of waiting files and of kept transcripts.
import { $, element, setText } from "./dom.js";
import { on } from "./events.js";
import * as library from "./library.js";
import { cancel, jobs, retry } from "./queue.js";

const rows = new Map(); // by job or transcript; a row lasts, so that a click or the focus is not lost to an update

const button = (className, textContent, onclick) => element("button", { className, textContent, onclick });

function jobRow(job) {
  const name = element("span", { className: "name" }, job.file.name), note = element("span", { className: "note" });
  const progress = element("progress"), again = button("again", "Try again", () => retry(job));
  const stop = button("stop", "", ({ detail: clicks }) => clicks > 1 || cancel(job));
  const node = element("li", { className: "job" }, name, note, progress, again, stop);
  return {
    node,
    update() {
      setText(note, job.note);
      setText(stop, job.hasFailed ? "Dismiss" : "Stop");
      note.classList.toggle("bad", Boolean(job.hasFailed));
      note.role = job.hasFailed ? "alert" : null;
      again.hidden = !job.hasFailed;
      Object.assign(progress, { hidden: job.hasFailed || !job.progress, value: job.progress ?? 0 });
    },
  };
}

function transcriptRow(transcript) {
  const { name, created } = transcript.facts, note = element("span", { className: "note" });
  const date = new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const question = `Delete ${name} from this browser, with its audio and your corrections? This cannot be undone.`;
  const open = button("name", name, () => library.show(transcript));
  const remove = button("delete", "Delete", () => confirm(question) && library.remove(transcript));
  remove.ariaLabel = `Delete ${name}`;
  return {
    node: element("li", { className: "kept" }, open, note, remove),
    update() {
      setText(note, transcript.isRunning ? "in progress" : transcript.facts.partial ? `partial, ${date}` : date);
      open.ariaCurrent = String(transcript === library.current);
    },
  };
}

function fill(list, items, makeRow) {
  items.forEach((item, i) => {
    if (!rows.has(item)) rows.set(item, makeRow(item));
    const { node, update } = rows.get(item);
    if (list.children[i] !== node) list.insertBefore(node, list.children[i] ?? null);
    update();
  });
}

function show() {
  const waiting = [...jobs], kept = library.newestFirst(), listed = new Set([...waiting, ...kept]);
  for (const [item, { node }] of rows) {
    if (listed.has(item)) continue;
    node.remove();
    rows.delete(item);
  }
  fill($("jobs"), waiting, jobRow);
  fill($("kept"), kept, transcriptRow);
  $("shelf").hidden = !kept.length;
}

on("list open", show);
on("change", (transcript, { facts }) => facts && show());
