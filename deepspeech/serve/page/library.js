// The transcripts in this browser, and which one is shown. Tabs tell each other what they store, and stay alike.
import { emit, on } from "./events.js";
import { History } from "./history.js";
import { clear, warn } from "./notices.js";
import * as store from "./store.js";
import { Transcript } from "./transcript.js";

export const transcripts = new Map();
export let current = null;

const loads = new WeakMap(); // a stored transcript's content is read when it is first shown
const otherTabs = new BroadcastChannel("deepspeech");
const deleted = new Set(); // ids, of which another tab may yet send a late change
let wanted = null;

export const newestFirst = () => [...transcripts.values()].sort((a, b) => b.facts.created - a.facts.created);

export async function start() {
  for (const facts of await store.readFacts()) {
    if (!transcripts.has(facts.id)) transcripts.set(facts.id, new Transcript(facts));
  }
  emit("list");
  await show(transcripts.get(location.hash.slice(1)) ?? newestFirst()[0]);
}

export function add(transcript) {
  transcripts.set(transcript.facts.id, transcript);
  loads.set(transcript, Promise.resolve());
  navigator.storage?.persist(); // or the browser may drop the work when its disk runs low
  emit("list");
  return transcript;
}

export async function show(transcript = null) {
  wanted = transcript;
  try {
    if (transcript && !loads.has(transcript)) {
      loads.set(transcript, store.readContent(transcript.facts.id).then(content => transcript.apply(content)));
    }
    await loads.get(transcript);
  } catch {
    loads.delete(transcript);
    return warn("library", `${transcript.facts.name} cannot be read from this browser's storage. Reload the page.`);
  }
  if (wanted !== transcript) return;
  clear("library");
  current = transcript;
  history.replaceState(null, "", transcript ? `#${transcript.facts.id}` : location.pathname);
  emit("open");
}

export async function remove(transcript, showNext) {
  const { id, name } = transcript.facts;
  transcripts.delete(id); // first, so that no more of it is written
  try {
    await store.erase(id);
  } catch {
    transcripts.set(id, transcript);
    return warn("library", `${name} could not be deleted from this browser's storage. Reload the page and try again.`);
  }
  otherTabs.postMessage({ id });
  await forget(transcript, showNext);
}

async function forget(transcript, showNext) {
  transcripts.delete(transcript.facts.id);
  deleted.add(transcript.facts.id);
  emit("list");
  if (wanted === transcript) await show(transcripts.has(showNext?.facts.id) ? showNext : newestFirst()[0]);
}

on("commit", async (transcript, change) => {
  const { facts } = transcript;
  if (!transcripts.has(facts.id)) return;
  await store.write(facts, change);
  if (transcripts.has(facts.id)) otherTabs.postMessage({ id: facts.id, change: { ...change, facts } });
});

// A message with no change tells of a deletion.
otherTabs.onmessage = async ({ data: { id, change } }) => {
  if (deleted.has(id)) return;
  if (!change) {
    if (transcripts.has(id)) forget(transcripts.get(id));
    return store.erase(id); // what this tab may have written since
  }
  if (!transcripts.has(id)) transcripts.set(id, new Transcript(change.facts));
  const transcript = transcripts.get(id);
  if (change.audio) transcript.grewElsewhereAt = Date.now();
  if (loads.has(transcript)) {
    await loads.get(transcript);
    const touchesText = change.removed?.length || change.put?.some(({ id }) => transcript.get(id));
    if (touchesText) transcript.history = new History(); // its steps would bring back older text
    transcript.apply(change);
  } else {
    transcript.facts = change.facts;
  }
  emit("list");
};
