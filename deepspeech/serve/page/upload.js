// Sending a file, and reading the server's events.
import { post, Refusal, Unavailable } from "./server.js";

const CUT = "The connection to the server was cut.";

// Yields {audio, segment, progress}, each with one of the first two. The last has only `damage`, if there is any.
export async function* recognize(file, { model, hotWords }, signal) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error("It cannot be read: it is a folder, or it has been moved. Choose the file again.");
  });
  const form = new FormData();
  form.append("stream", "true");
  form.append("include[]", "audio");
  form.append("model", model);
  for (const phrase of hotWords) form.append("keywords[]", phrase);
  form.append("file", file);
  const response = await post("v1/audio/transcriptions", form, signal).catch(error => {
    throw error instanceof Unavailable ? new Unavailable("The server could not be reached while it was being sent.") : error;
  });
  for await (const event of events(response, signal)) {
    if (event.error) throw new Refusal(event.error.message);
    yield { ...event, audio: event.audio && new Blob([decoded(event.audio)]) };
    if (event.type === "transcript.text.done") return;
  }
  throw new Unavailable(CUT);
}

async function* events(response, signal) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    signal.throwIfAborted();
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
  }
}

function decoded(base64) {
  return Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), character => character.charCodeAt(0));
}
