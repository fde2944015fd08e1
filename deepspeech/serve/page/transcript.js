// One recording's paragraphs, audio and facts.
// Every change is {put, removed, facts, audio}: paragraphs, ids of paragraphs, changed facts, and parts of the audio.
import { HeardAudio } from "./audio.js";
import { emit } from "./events.js";
import { History } from "./history.js";

const LAST_STAMP = 36 ** 9 - 1;
const asId = number => number.toString(36).padStart(9, "0");

export class Transcript {
  paragraphs = []; // in the order of their ids
  audio = new HeardAudio();
  history = new History();
  draft = null; // the id of the paragraph that the recognizer is still writing
  isRunning = false;

  // `facts` is {id, name, created, isDictated, model, separator, stamp, partial, damage}.
  constructor(facts) {
    this.facts = facts;
  }

  static create(name, model, isDictated) {
    const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
    return new Transcript({ id, name, created: Date.now(), isDictated, model, separator: " ", stamp: 0 });
  }

  get isLive() {
    return this.isRunning && this.facts.isDictated;
  }

  // Where the paragraph is, or would be.
  indexOf(id) {
    let low = 0, high = this.paragraphs.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.paragraphs[middle].id < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  get(id) {
    const paragraph = this.paragraphs[this.indexOf(id)];
    return paragraph?.id === id ? paragraph : undefined;
  }

  beside(id, step) {
    return this.paragraphs[this.indexOf(id) + step];
  }

  // An id that sorts last, or right after `previous`. No other id has to change, in storage or in the history.
  newId(previous) {
    const stamp = this.facts.stamp = Math.max(Date.now(), this.facts.stamp + 1);
    return previous ? previous + asId(LAST_STAMP - stamp) : asId(stamp);
  }

  // Returns the change that puts the paragraphs back.
  apply(change) {
    const reverse = { put: [], removed: [] };
    for (const id of change.removed ?? []) {
      if (this.get(id)) reverse.put.push(...this.paragraphs.splice(this.indexOf(id), 1));
    }
    for (const paragraph of change.put ?? []) {
      const old = this.get(paragraph.id);
      this.paragraphs.splice(this.indexOf(paragraph.id), old ? 1 : 0, paragraph);
      if (old) reverse.put.push(old);
      else reverse.removed.push(paragraph.id);
    }
    reverse.put.sort((a, b) => a.id < b.id ? -1 : 1);
    for (const part of change.audio ?? []) this.audio.add(part);
    Object.assign(this.facts, change.facts);
    emit("change", this, change);
    return reverse;
  }

  commit(change) {
    const reverse = this.apply(change);
    emit("commit", this, change);
    return reverse;
  }

  // A change by the user, which can be undone.
  edit(change, burst) {
    this.history.record(this.commit(change), burst);
  }

  addAudio(blob, at = this.audio.bytes) {
    this.commit({ audio: [{ at, blob }] });
  }
}
