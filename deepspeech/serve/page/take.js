// One run of the microphone: its audio and its words, added to the end of a transcript.
import { bytesIn } from "./audio.js";
import { Intake } from "./intake.js";
import { Stream } from "./stream.js";

const CHUNKS_PER_MESSAGE = 5; // a tenth of a second
const CHUNKS_PER_WRITE = 50; // a second
const GUESS_LAG = 1; // seconds, about, from the start of speech to its first guess

export class Take {
  #intake;
  #stream;
  #unsent = [];
  #unstored = [];
  #offset; // seconds of the transcript before this take
  #bytes;
  #guessedFrom = null;
  #settledUntil;

  constructor(transcript, model, onStall) {
    this.transcript = transcript;
    // After a reload in mid-sentence, the words can reach past the audio that was stored.
    this.#settledUntil = this.#offset = Math.max(transcript.audio.seconds, transcript.paragraphs.at(-1)?.end ?? 0);
    this.#bytes = bytesIn(this.#offset);
    this.#intake = new Intake(transcript);
    this.#stream = new Stream({ model, onStall, onReply: (reply, seconds) => this.#hear(reply, seconds) });
    // Resolves to why the take ended early, if it did.
    this.outcome = this.#stream.outcome.then(cause => {
      this.#store();
      this.#intake.end({ partial: cause });
      return cause;
    });
  }

  add(samples) {
    if (this.#unsent.push(samples) >= CHUNKS_PER_MESSAGE) this.#stream.send(this.#unsent.splice(0));
    if (this.#unstored.push(samples) >= CHUNKS_PER_WRITE) this.#store();
  }

  end() {
    if (this.#unsent.length) this.#stream.send(this.#unsent.splice(0));
    this.#store();
    this.#stream.end();
  }

  #store() {
    const blob = new Blob(this.#unstored.splice(0));
    if (blob.size) this.transcript.addAudio(blob, this.#bytes);
    this.#bytes += blob.size;
  }

  #hear({ partial, text, result = [] }, seconds) {
    const inTranscript = time => Math.round(1000 * (this.#offset + time)) / 1000;
    if (partial) {
      this.#guessedFrom ??= Math.max(inTranscript(seconds - GUESS_LAG), this.#settledUntil);
      this.#intake.guess(partial, this.#guessedFrom, inTranscript(seconds));
    } else if (text !== undefined) {
      const words = result.map(({ word, start, end, conf }) => (
        { text: word, start: inTranscript(start), end: inTranscript(end), confidence: conf }
      ));
      this.#intake.settle(text, words);
      this.#guessedFrom = null;
      this.#settledUntil = words.at(-1)?.end ?? this.#settledUntil;
    }
  }
}
