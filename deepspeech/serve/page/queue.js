// Files, transcribed one after another. A job is listed until it has succeeded or is dismissed.
import { emit, on } from "./events.js";
import { Intake } from "./intake.js";
import * as library from "./library.js";
import * as server from "./server.js";
import * as settings from "./settings.js";
import { Transcript } from "./transcript.js";
import { recognize } from "./upload.js";

const QUIET_MS = 30_000;
const QUIET = "Nothing has come for a while: the network is slow, or the server busy. Wait, or stop and try again.";

export const jobs = new Set(); // {file, note, progress, hasFailed, transcript, controller}
let running = null;

export const isBusy = () => running !== null;

// `mayShow` is asked, once the first file has words, whether its transcript may replace the one on the screen.
export function enqueue(files, mayShow = () => true) {
  for (const file of files) {
    const isFirst = !running;
    jobs.add({ file, note: "Waiting…", controller: new AbortController(), mayShow: () => isFirst && mayShow() });
    runNext();
  }
}

export function cancel(job) {
  if (job === running) return job.controller.abort();
  jobs.delete(job);
  emit("list");
}

export function retry(job) {
  jobs.delete(job);
  enqueue([job.file]);
}

function update(job, fields) {
  Object.assign(job, fields);
  emit("list");
}

async function runNext() {
  emit("list");
  const job = [...jobs].find(job => !job.hasFailed);
  if (running || !job) return;
  running = job;
  try {
    await transcribe(job);
    jobs.delete(job);
  } catch (error) {
    if (error instanceof server.Unavailable) server.check();
    update(job, { hasFailed: true, note: explained(error, job.file) });
  }
  running = null;
  runNext();
}

function explained(error, file) {
  if (error.name === "AbortError") return "You stopped it.";
  const prefix = `${file.name}: `, isBadAudio = error instanceof server.Refusal && error.cause.startsWith(prefix);
  return isBadAudio ? `It cannot be transcribed: ${error.cause.slice(prefix.length)}. Choose another file.` : error.message;
}

async function transcribe(job) {
  const { file, controller: { signal } } = job;
  update(job, { note: "Waiting for the server…" });
  const { upload_mb: limit } = await server.whenReady(signal);
  if (file.size > limit * 1e6) throw new server.Refusal(`the file is over the server's limit of ${limit} MB`, 413);
  const options = { model: settings.model(), hotWords: settings.hotWords() };
  const transcript = Transcript.create(file.name, options.model, false);
  const early = []; // audio from before the first word; a file with no words leaves nothing behind
  let intake = null, quiet = null;

  function report(note, progress) {
    update(job, { note, progress });
    clearTimeout(quiet);
    quiet = setTimeout(update, QUIET_MS, job, { note: QUIET });
  }

  try {
    report("Sending…");
    for await (const { audio, segment, progress, damage } of recognize(file, options, signal)) {
      report("Transcribing…", progress);
      if (audio) early.push(audio);
      if (segment && !intake) {
        intake = new Intake(job.transcript = library.add(transcript));
        if (!library.current || job.mayShow()) library.show(transcript);
      }
      if (intake) early.splice(0).forEach(blob => transcript.addAudio(blob));
      if (segment) intake.addSegment(segment);
      else if (!audio) intake?.end({ damage });
    }
  } catch (error) {
    intake?.end({ partial: explained(error, file) });
    throw error;
  } finally {
    clearTimeout(quiet);
  }
  if (!intake) throw new Error("No speech was found in it. Check that it has sound, or choose another file.");
}

// A deleted transcript takes its job along.
on("list", () => {
  for (const job of jobs) {
    if (job.transcript && !library.transcripts.has(job.transcript.facts.id)) {
      job.controller.abort();
      jobs.delete(job);
    }
  }
});
