// The microphone's buttons, and what the page says while it runs.
import { $, setText } from "./dom.js";
import { on } from "./events.js";
import * as library from "./library.js";
import { capture } from "./microphone.js";
import { clear, tell, warn } from "./notices.js";
import { pause } from "./player.js";
import { check, Unavailable } from "./server.js";
import * as settings from "./settings.js";
import { Take } from "./take.js";
import { Transcript } from "./transcript.js";

const TOPIC = "microphone";
const WORTH_KEEPING = 2; // seconds of audio that the server never answered
const ELSEWHERE_MS = 3000; // since another tab added audio, within which it counts as recording
const GONE = "The microphone was unplugged or turned off. Connect it, and record again.";
const STALLED = "The server is not answering. The audio is still being recorded; wait, or press Stop.";

let device = null; // an AbortController, from the click until the last words have come
let take = null; // from the first sample until then

export const isBusy = () => device !== null;

function canGoOn(transcript) {
  return Boolean(transcript?.facts.isDictated) && Date.now() - (transcript.grewElsewhereAt ?? 0) > ELSEWHERE_MS;
}

function showButtons() {
  const goesOn = canGoOn(library.current);
  setText($("speak"), device ? "Stop" : goesOn ? "Record more" : "Record");
  $("speak").classList.toggle("on", isBusy());
  $("speak").disabled = Boolean(device?.signal.aborted);
  $("speak-anew").disabled = isBusy();
}

function beginTake(transcript, controller) {
  const name = `Recording of ${new Date().toLocaleString("sv").replaceAll(":", ".")}`; // Swedish dates are ISO's
  transcript ??= library.add(Transcript.create(name, settings.model(), true));
  const showState = isStalled => controller.signal.aborted || tell(TOPIC, isStalled ? STALLED : "Listening…", isStalled);
  take = new Take(transcript, settings.model(), showState);
  take.outcome.then(() => controller.abort());
  showState(false);
  if (transcript !== library.current) library.show(transcript);
}

// Runs until Stop, or until the device or the server goes. Returns what the user should know of its end.
async function listen(transcript, controller) {
  const { signal } = controller, shown = library.current, stopped = Promise.withResolvers();
  let isGone = false;
  signal.addEventListener("abort", () => stopped.resolve());
  capture({
    onAsking: () => tell(TOPIC, "Waiting for permission to use the microphone…"),
    onSamples(samples) {
      if (!take) beginTake(transcript, controller);
      take.add(samples);
    },
    onGone() {
      isGone = true;
      controller.abort();
    },
  }, signal).catch(stopped.reject);
  await stopped.promise;
  if (!take) return isGone && GONE;

  tell(TOPIC, "The microphone is off. Waiting for the last words…");
  showButtons();
  take.end();
  const cause = await take.outcome, { paragraphs, audio } = take.transcript;
  const isEmpty = !transcript && !paragraphs.length && (!cause || audio.seconds < WORTH_KEEPING);
  if (isEmpty) await library.remove(take.transcript, shown);
  if (cause && isEmpty && !await check()) return null; // the server's own notice says why
  if (cause) return `${cause} The microphone is off${isEmpty ? "" : ", and all so far is kept"}. Record again to go on.`;
  if (isGone) return GONE;
  return isEmpty && "No speech was heard. Check which microphone the browser uses, and record again.";
}

async function record(transcript) {
  const controller = device = new AbortController();
  pause();
  showButtons();
  tell(TOPIC, "Starting the microphone…");
  const problem = await listen(transcript, controller).catch(async error => {
    return error instanceof Unavailable && !await check() ? null : error.message; // then the server's notice says it
  });
  controller.abort();
  device = take = null;
  if (problem) warn(TOPIC, problem);
  else clear(TOPIC);
  showButtons();
}

const clearProblem = () => isBusy() || clear(TOPIC);

$("speak").onclick = ({ detail: clicks }) => {
  if (clicks > 1) return; // the second of a double click would reverse the first
  if (device) device.abort();
  else record(canGoOn(library.current) ? library.current : null);
};
$("speak-anew").onclick = () => record(null);
on("open", showButtons);
on("open", clearProblem);
on("list", () => {
  if (take && !library.transcripts.has(take.transcript.facts.id)) device.abort(); // it was deleted
});
navigator.mediaDevices?.addEventListener("devicechange", clearProblem);
navigator.permissions?.query({ name: "microphone" }).then(permission => {
  permission.onchange = () => permission.state === "denied" || clearProblem();
}, () => {}); // a browser that does not know the name
