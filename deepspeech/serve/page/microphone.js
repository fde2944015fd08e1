// The device: asking for it, capturing from it, and letting it go.
import { RATE } from "./audio.js";
import { Unavailable } from "./server.js";

const CAUSES = {
  NotAllowedError: "The microphone is not allowed. Allow it in the browser's settings for this site, and try again.",
  NotFoundError: "No microphone was found. Connect one, and try again.",
};
const UNUSABLE = "The microphone cannot be opened. Close any other program that uses it, and try again.";
const INSECURE = "Browsers allow the microphone only on localhost or over HTTPS. Use such an address, or choose a file.";

// Calls `onSamples` until `signal` aborts, and `onGone` if the device goes. Resolves once all is connected.
export async function capture({ onAsking, onSamples, onGone }, signal) {
  if (!navigator.mediaDevices) throw new Error(INSECURE);
  const context = new AudioContext();
  signal.addEventListener("abort", () => context.close());
  // This comes first, so that no request stands between the permission and the first sample.
  await context.audioWorklet.addModule("capture.js").catch(() => {
    throw new Unavailable("The microphone did not start, since the server could not be reached.");
  });
  signal.throwIfAborted();
  onAsking();
  const stream = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } }).catch(error => {
    throw new Error(CAUSES[error.name] ?? UNUSABLE);
  });
  const [track] = stream.getAudioTracks();
  if (signal.aborted) return track.stop();
  const options = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit", processorOptions: { rate: RATE } };
  const node = new AudioWorkletNode(context, "capture", options);
  node.port.onmessage = ({ data }) => signal.aborted || onSamples(data);
  track.onended = onGone;
  signal.addEventListener("abort", () => track.stop());
  context.createMediaStreamSource(stream).connect(node);
}
