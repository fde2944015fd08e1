// Putting the recognizer's words into a transcript. Those that can still change stand in a last, draft paragraph.
// The draft is stored like any other, so whatever ends the recognition, its words stay.
import { joined, recognized, split } from "./paragraphs.js";

const SENTENCE_END = /[.?!。？！]\p{P}*$/u;
const INTERRUPTED = "The page was left before the recognition ended, or another tab is still at work on it.";

export class Intake {
  #transcript;
  #wasPartial;

  constructor(transcript) {
    this.#transcript = transcript;
    this.#wasPartial = transcript.facts.partial;
    transcript.isRunning = true;
    transcript.commit({ facts: { partial: this.#wasPartial ?? INTERRUPTED } });
  }

  // Live words, which have no times or confidences of their own yet.
  guess(text, start, end) {
    const transcript = this.#transcript;
    if (!text || text === transcript.get(transcript.draft)?.text) return;
    this.#replaceDraft(null, recognized(text, [{ text, start, end, confidence: 0 }], transcript.facts.separator));
  }

  // The final words for what was guessed. There may be none.
  settle(text, words) {
    this.#replaceDraft(words.length ? this.#paragraph(text, words) : null, null);
  }

  // A file's segment, which may end in mid-sentence. That part waits for the next, so that a paragraph ends well.
  addSegment({ text, words }) {
    const transcript = this.#transcript, waiting = transcript.get(transcript.draft);
    const segment = this.#paragraph(text, words);
    const whole = waiting ? joined(waiting, segment, transcript.facts.separator) : segment;
    const last = whole.words.findLastIndex(word => SENTENCE_END.test(word.text));
    const unfinished = last >= 0 && whole.words[last + 1];
    this.#replaceDraft(...unfinished ? split(whole, unfinished.at) : [whole, null]);
  }

  // `partial` says why the recognition ended early, if it did.
  end({ partial = this.#wasPartial, damage }) {
    const transcript = this.#transcript, draft = transcript.get(transcript.draft);
    transcript.isRunning = false;
    transcript.draft = null;
    transcript.commit({ put: draft ? [draft] : [], facts: { partial, damage } });
  }

  #paragraph(text, words) {
    const { facts } = this.#transcript;
    if (words.length > 1) facts.separator = text === words.map(word => word.text).join("") ? "" : " ";
    return recognized(text, words, facts.separator);
  }

  #replaceDraft(final, draft) {
    const transcript = this.#transcript, old = transcript.draft;
    const put = [final, draft].filter(Boolean).map((part, i) => ({ ...part, id: (i === 0 && old) || transcript.newId() }));
    transcript.draft = draft ? put.at(-1).id : null;
    if (old || put.length) transcript.commit({ put, removed: old && !put.length ? [old] : [] });
  }
}
