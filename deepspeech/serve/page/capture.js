// Runs on the audio thread, and posts the microphone's samples as 16-bit integers at the rate that it is given.
// It resamples them itself, since not every browser connects a microphone to a context of another rate.

const CHUNKS_PER_SECOND = 50;
const ZERO_CROSSINGS = 16; // of the low-pass filter, on each side
const PASSBAND = 0.95; // of the Nyquist frequency
const PHASES = 64; // of the filter, between two input samples

// A sinc under a Hann window, at each phase. `cutoff` is a share of the input's Nyquist frequency.
function filters(cutoff, reach) {
  const sinc = x => x ? Math.sin(Math.PI * x) / (Math.PI * x) : 1;
  const weight = distance => cutoff * sinc(cutoff * distance) * Math.cos(Math.PI / 2 * distance / reach) ** 2;
  const filter = phase => Float32Array.from({ length: 2 * reach }, (_, tap) => weight(tap + 1 - reach - phase / PHASES));
  return Array.from({ length: PHASES }, (_, phase) => filter(phase));
}

registerProcessor("capture", class extends AudioWorkletProcessor {
  filled = 0;
  position = 0; // of the next output's first tap, in `held`
  held = [];

  constructor({ processorOptions: { rate } }) {
    super();
    this.step = sampleRate / rate;
    const cutoff = PASSBAND / Math.max(this.step, 1);
    this.filters = filters(cutoff, Math.ceil(ZERO_CROSSINGS / cutoff));
    this.chunk = new Int16Array(rate / CHUNKS_PER_SECOND);
  }

  process([[samples = []]]) {
    const { held } = this, taps = this.filters[0].length;
    held.push(...samples);
    for (; this.position + taps <= held.length; this.position += this.step) {
      const first = Math.floor(this.position), filter = this.filters[Math.floor((this.position - first) * PHASES)];
      let sum = 0;
      for (let tap = 0; tap < taps; tap++) sum += filter[tap] * held[first + tap];
      this.output(sum);
    }
    this.position -= held.splice(0, Math.floor(this.position)).length;
    return true;
  }

  output(sample) {
    this.chunk[this.filled++] = Math.round(32767 * Math.max(-1, Math.min(1, sample)));
    if (this.filled < this.chunk.length) return;
    this.port.postMessage(this.chunk);
    this.filled = 0;
  }
});
