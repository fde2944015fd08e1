// Live audio to the server, over its WebSocket. What is sent before the socket opens waits for it.
import { RATE } from "./audio.js";
import { check } from "./server.js";
import * as settings from "./settings.js";

const STALL_MS = 5000; // without a reply that is due
const LAST_WORDS_MS = 10_000; // likewise, after the end of the audio
const NORMAL = 1000, GOING_AWAY = 1001, BAD_MESSAGE = 1008; // close codes

export class Stream {
  #socket;
  #waiting = []; // null once the socket is open
  #due = []; // for each message that is not yet answered, the seconds of audio up to its end
  #seconds = 0;
  #timer = null;
  #onStall;
  #isEnding = false;
  #outcome = Promise.withResolvers();

  // `onReply` gets each reply, and how many seconds of audio it covers. `onStall` gets whether replies are overdue.
  constructor({ model, onReply, onStall }) {
    const address = new URL(settings.key() ? `./?api_key=${encodeURIComponent(settings.key())}` : "./", location.href);
    this.#onStall = onStall;
    this.#socket = new WebSocket(address.href.replace(/^http/, "ws"));
    this.#socket.onopen = () => {
      const config = { sample_rate: RATE, written: true, keywords: settings.hotWords(), model_name: model };
      for (const message of [JSON.stringify({ config }), ...this.#waiting]) this.#socket.send(message);
      this.#waiting = null;
    };
    this.#socket.onmessage = ({ data }) => {
      onStall(false);
      onReply(JSON.parse(data), this.#due.shift() ?? this.#seconds);
      this.#watch();
    };
    this.#socket.onclose = event => this.#close(this.#cause(event));
  }

  // Resolves when the stream is over: to nothing if all the audio was recognized, or else to why not.
  get outcome() {
    return this.#outcome.promise;
  }

  send(chunks) {
    const samples = new Int16Array(chunks.flatMap(chunk => [...chunk]));
    this.#seconds += samples.length / RATE;
    this.#post(samples);
  }

  end() {
    this.#isEnding = true;
    this.#post(JSON.stringify({ eof: 1 }));
    this.#watch();
  }

  #post(message) {
    if (this.#waiting) this.#waiting.push(message);
    else if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
    if (this.#due.push(this.#seconds) === 1) this.#watch();
  }

  #watch() {
    clearTimeout(this.#timer);
    if (!this.#socket.onclose) return;
    if (!this.#due.length && this.#isEnding) this.#close();
    else if (this.#isEnding) this.#timer = setTimeout(() => this.#close("The server stopped answering."), LAST_WORDS_MS);
    else if (this.#due.length) this.#timer = setTimeout(this.#onStall, STALL_MS, true);
  }

  #close(cause) {
    clearTimeout(this.#timer);
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close(NORMAL);
    this.#outcome.resolve(cause);
  }

  async #cause({ code, reason }) {
    if (code === BAD_MESSAGE) return `The server refused the stream: ${reason}.`;
    const state = check(); // which raises a notice if the server is gone, or wants a key
    if (code === GOING_AWAY) return "The server ended the stream, as it does when it is stopped.";
    if (!this.#waiting) return "The connection to the server was cut.";
    if (!await state) return "The server could not be used.";
    if ((await state).streams_full) return "The server had as many live streams as it allows.";
    return "The server answers, but no WebSocket reached it. A proxy in front of it must pass them on.";
  }
}
