// The audio that the recognizer heard: 16-bit mono samples, in blobs, which a browser can keep on disk.

export const RATE = 16_000; // Hz
const SAMPLE_BYTES = 2;

export class HeardAudio {
  #parts = [];
  bytes = 0;

  get seconds() {
    return this.bytes / SAMPLE_BYTES / RATE;
  }

  // A part is {at, blob}, and `at` counts bytes. What a failed write has left out becomes silence.
  add({ at, blob }) {
    if (at < this.bytes) return;
    if (at > this.bytes) this.#parts.push(new Blob([new Uint8Array(at - this.bytes)]));
    this.#parts.push(blob);
    this.bytes = at + blob.size;
  }

  // Gives a function that cuts WAV files from the audio so far.
  cutter() {
    const whole = new Blob(this.#parts);
    return (start = 0, end = this.seconds) => wav(whole.slice(bytesIn(start), bytesIn(end)));
  }
}

export const bytesIn = seconds => SAMPLE_BYTES * Math.round(seconds * RATE);

function wav(samples) {
  const u32 = (...values) => new Uint32Array(values), u16 = (...values) => new Uint16Array(values);
  const format = [u16(1, 1), u32(RATE, SAMPLE_BYTES * RATE), u16(SAMPLE_BYTES, 8 * SAMPLE_BYTES)]; // PCM, one channel
  const parts = ["RIFF", u32(36 + samples.size), "WAVEfmt ", u32(16), ...format, "data", u32(samples.size), samples];
  return new Blob(parts, { type: "audio/wav" });
}
