// A transcript as the content of a file. Only subtitles need the server, which cuts the words into cues.
import { post } from "./server.js";

const MAX_SEGMENT_WORDS = 1000; // the server's limit

// The paragraphs that have words. The recognizer's times can overlap a little, and readers want them in order.
function segmentsOf({ paragraphs }) {
  let latest = 0;
  return paragraphs.filter(({ words }) => words.length).map(paragraph => {
    const words = paragraph.words.map(({ text, start, end, confidence }) => {
      latest = Math.max(latest, start);
      return { text, start: latest, end: Math.max(latest, end), confidence };
    });
    const text = paragraph.text.trim().replace(/\s+/g, " ");
    return { text, start: words[0].start, end: words.at(-1).end, words, checked: paragraph.checked };
  });
}

export function asText(transcript) {
  return `${segmentsOf(transcript).map(({ text }) => text).join("\n\n")}\n`;
}

// As `transcribe --format json` writes it, with `checked` and `partial` besides.
export function asJson(transcript) {
  const { name, model, separator, partial } = transcript.facts, segments = segmentsOf(transcript);
  const text = segments.map(segment => segment.text).join(separator);
  return `${JSON.stringify({ file: name, text, segments, duration: transcript.audio.seconds, model, partial })}\n`;
}

export async function asSubtitles(kind, transcript, signal) {
  const rows = segmentsOf(transcript).flatMap(({ words }) => words.map(({ text, start, end }) => [text, start, end]));
  const groups = [];
  while (rows.length) groups.push(rows.splice(0, MAX_SEGMENT_WORDS));
  const query = new URLSearchParams({ model: transcript.facts.model, duration: transcript.audio.seconds });
  return (await post(`subtitles/${kind}?${query}`, JSON.stringify(groups), signal)).blob();
}
