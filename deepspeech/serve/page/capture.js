// Runs on the audio thread, and posts the microphone's samples as 16-bit integers ten times a second.
registerProcessor("capture", class extends AudioWorkletProcessor {
  chunk = new Int16Array(Math.round(sampleRate / 10));
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.chunk[this.filled++] = 32767 * Math.max(-1, Math.min(1, sample));
      if (this.filled === this.chunk.length) {
        this.port.postMessage(this.chunk);
        this.filled = 0;
      }
    }
    return true;
  }
});
