// The two ways to get words from the server. Each reports to `view`, and a word is {text, start, end, confidence}.

export async function request(path, body, key, signal) {
  const response = await fetch(path, { method: "POST", body, signal, headers: key ? { Authorization: `Bearer ${key}` } : {} });
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

// Returns a note on any damage.
export async function upload(file, key, view, signal) {
  const form = new FormData();
  form.append("stream", "true");
  form.append("file", file);
  const response = await request("v1/audio/transcriptions", form, key, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n\n");
    rest = lines.pop();
    for (const event of lines.map(line => JSON.parse(line.slice("data: ".length)))) {
      if (event.error) throw new Error(event.error.message);
      if (!event.segment) return event.damage;
      view.add(event.segment.words, event.segment.text);
      view.progress(event.progress);
    }
  }
  throw new Error("The connection ended early.");
}

// Listens until `signal` aborts or the server closes. Gives `view` the audio, as a WAV file.
export async function listen(key, view, signal) {
  if (!navigator.mediaDevices) throw new Error("Browsers allow the microphone only on localhost or over HTTPS.");
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1 } });
  const context = new AudioContext(), chunks = [];
  try {
    await context.audioWorklet.addModule("capture.js");
    const address = new URL(key ? `./?api_key=${encodeURIComponent(key)}` : "./", location.href);
    const socket = new WebSocket(address.href.replace(/^http/, "ws")), capture = new AudioWorkletNode(context, "capture");
    const stop = () => {
      capture.port.onmessage = null;
      if (socket.readyState === WebSocket.OPEN) socket.send('{"eof": 1}');
    };
    socket.onopen = () => {
      socket.send(JSON.stringify({ config: { sample_rate: context.sampleRate, written: true } }));
      capture.port.onmessage = ({ data }) => { chunks.push(data); socket.send(data); };
      context.createMediaStreamSource(microphone).connect(capture);
      signal.aborted ? stop() : signal.addEventListener("abort", stop);
    };
    socket.onmessage = ({ data }) => {
      const { partial, result, text } = JSON.parse(data);
      view.partial(partial ?? "");
      if (result) view.add(result.map(({ word, start, end, conf }) => ({ text: word, start, end, confidence: conf })), text);
    };
    const { code, reason } = await new Promise(resolve => { socket.onclose = resolve; });
    if (code !== 1000) throw new Error(reason || "The server closed the stream. It may be busy, or need an API key.");
  } finally {
    microphone.getTracks().forEach(track => track.stop());
    if (chunks.length) view.audio(wav(chunks, context.sampleRate));
    context.close();
  }
}

function wav(chunks, rate) {
  const bytes = chunks.reduce((sum, chunk) => sum + chunk.byteLength, 0);
  const u32 = (...values) => new Uint32Array(values), u16 = (...values) => new Uint16Array(values);
  const header = ["RIFF", u32(36 + bytes), "WAVEfmt ", u32(16), u16(1, 1), u32(rate, 2 * rate), u16(2, 16), "data", u32(bytes)];
  return new Blob([...header, ...chunks], { type: "audio/wav" });
}
