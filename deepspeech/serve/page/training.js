// The checked paragraphs as training data: a WebDataset shard, in which each clip is a WAV file and a text file.
import { spanOf } from "./paragraphs.js";
import { tar } from "./tar.js";

const LONGEST = 30; // seconds of words in a clip; training takes clips of up to 40
const MARGIN = 0.5; // seconds on each side, or half of the way to the next word

export const checkedIn = transcript => transcript.paragraphs.filter(({ checked, words }) => checked && words.length);

// Cuts at the longest pauses, the nearer the middle the better.
function runsOf(words) {
  if (words.length === 1 || words.at(-1).end - words[0].start <= LONGEST) return [words];
  const merit = i => words[i].start - words[i - 1].end - Math.abs(i / words.length - 0.5) / 2;
  let cut = 1;
  for (let i = 2; i < words.length; i++) if (merit(i) > merit(cut)) cut = i;
  return [...runsOf(words.slice(0, cut)), ...runsOf(words.slice(cut))];
}

function clipsOf(transcript) {
  const all = transcript.paragraphs.flatMap(({ words }) => words), places = new Map(all.map((word, i) => [word, i]));
  return checkedIn(transcript).flatMap(({ text, words }) => runsOf(words).map(run => {
    const first = run[0], last = run.at(-1);
    const previous = all[places.get(first) - 1], next = all[places.get(last) + 1];
    return {
      text: text.slice(first.at, spanOf(last)[1]),
      start: Math.max(first.start - MARGIN, previous ? (previous.end + first.start) / 2 : 0),
      end: Math.min(last.end + MARGIN, next ? (last.end + next.start) / 2 : Infinity),
    };
  }));
}

export function asShard(transcript) {
  const cut = transcript.audio.cutter();
  return tar(clipsOf(transcript).flatMap(({ text, start, end }, i) => {
    const name = `${transcript.facts.id}-${String(i + 1).padStart(5, "0")}`;
    return [[`${name}.wav`, cut(start, end)], [`${name}.txt`, new Blob([`${text}\n`])]];
  }));
}
