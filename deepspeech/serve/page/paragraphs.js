// Making, splitting and joining paragraphs. One is {id, text, words, start, end, checked}, and is never modified.
import { timedWords } from "./timing.js";

// A paragraph with no words keeps its span of time, for those that are typed into it.
function withWords(paragraph, text, words) {
  return { ...paragraph, text, words, start: words[0]?.start ?? paragraph.start, end: words.at(-1)?.end ?? paragraph.end };
}

const moved = (words, by) => words.map(word => ({ ...word, at: word.at + by }));

// From the server's text and its words, which may each hold several, as "$5 million" does.
export function recognized(text, words, separator) {
  const heard = { words, start: words[0].start, end: words.at(-1).end, checked: false };
  return withWords(heard, text, timedWords(text, heard, { separator, isTyped: false }));
}

// `room` is {separator, earliest, latest}.
export function retyped(paragraph, text, room) {
  return withWords(paragraph, text, timedWords(text, paragraph, { ...room, isTyped: true }));
}

// `at` must not lie inside a word.
export function split(paragraph, at) {
  const { text, words } = paragraph, rest = text.slice(at).trimStart();
  const first = words.filter(word => word.at < at), second = moved(words.slice(first.length), rest.length - text.length);
  const time = first.at(-1)?.end ?? paragraph.start;
  return [
    withWords({ ...paragraph, end: time }, text.slice(0, at).trimEnd(), first),
    withWords({ ...paragraph, start: time }, rest, second),
  ];
}

export function joined(first, second, separator) {
  const head = first.text.trimEnd() + (first.words.length && second.words.length ? separator : "");
  const text = head + second.text.trimStart();
  const spoken = [first, second].filter(part => part.words.length);
  const checked = spoken.length > 0 && spoken.every(part => part.checked);
  const words = [...first.words, ...moved(second.words, text.length - second.text.length)];
  return withWords({ ...first, end: second.end, checked }, text, words);
}

export const spanOf = word => [word.at, word.at + word.text.length];
