import { listen, request, upload } from "./sources.js";

const DOUBTFUL = 0.5, LEAD_SECONDS = 0.15;
const $ = id => document.getElementById(id);
const player = $("player");
let segments = [], spans = [], name = "", job = null, playing = null;

function say(message, bad = false) {
  $("status").textContent = message;
  $("status").classList.toggle("bad", bad);
}

function clock(seconds) {
  return new Date(1000 * seconds).toISOString().slice(11, 19).replace(/^00:/, "");
}

const view = {
  add(words, text) {
    const line = document.createElement("p"), time = document.createElement("time");
    time.textContent = clock(words[0].start);
    line.append(time);
    for (const word of words) {
      const span = document.createElement("span");
      span.textContent = word.text;
      span.classList.toggle("doubtful", word.confidence < DOUBTFUL);
      span.onclick = () => {
        if (!player.getAttribute("src")) return;
        player.currentTime = Math.max(word.start - LEAD_SECONDS, 0);
        player.play().catch(error => error.name === "AbortError" || say("This browser cannot play the file's format.", true));
      };
      line.append(span, text.includes(" ") ? " " : "");
      spans.push([word.start - LEAD_SECONDS, span]);
    }
    segments.push(words.map(word => [word.text, word.start, word.end]));
    $("words").append(line);
    $("downloads").hidden = false;
  },
  partial(text) { $("partial").textContent = text; },
  progress(share) { $("progress").value = share; },
  audio(blob) {
    player.src = URL.createObjectURL(blob);
    player.hidden = false;
  },
};

// Runs one job at a time, and shows how it ends.
async function run(title, note, work) {
  job = new AbortController();
  [segments, spans, name] = [[], [], title];
  URL.revokeObjectURL(player.src);
  player.removeAttribute("src");
  player.load();
  $("words").replaceChildren();
  $("result").hidden = false;
  player.hidden = $("downloads").hidden = $("choose").disabled = true;
  say(note);
  try {
    const damage = await work($("key").value, job.signal);
    say(damage ? `${title}: ${damage}` : spans.length ? `${title}: ${spans.length} words` : "No speech was found.", !!damage);
  } catch (error) {
    say(error.name === "AbortError" ? "Stopped." : error.message, error.name !== "AbortError");
  }
  job = null;
  view.partial("");
  $("result").hidden = !spans.length;
  $("progress").hidden = true;
  $("choose").disabled = false;
  $("speak").textContent = "Use the microphone";
  $("speak").classList.remove("on");
}

function transcribe(file) {
  if (!file || job) return;
  $("speak").textContent = "Stop";
  run(file.name, `Transcribing ${file.name}…`, (key, signal) => {
    view.audio(file);
    $("progress").removeAttribute("value");
    $("progress").hidden = false;
    return upload(file, key, view, signal);
  });
}

$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  transcribe(target.files[0]);
  target.value = "";
};
$("speak").onclick = () => {
  if (job) return job.abort();
  $("speak").textContent = "Stop";
  $("speak").classList.add("on");
  run("microphone", "Listening…", (key, signal) => listen(key, view, signal));
};
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, event => {
    event.preventDefault();
    $("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") transcribe(event.dataTransfer.files[0]);
  });
}
player.ontimeupdate = () => {
  playing?.classList.remove("playing");
  playing = spans.findLast(([start]) => start <= player.currentTime + 0.01)?.[1];
  playing?.classList.add("playing");
};
$("downloads").onclick = async ({ target: { dataset: { kind, suffix } } }) => {
  if (!kind) return;
  try {
    const response = await request(`subtitles/${kind}`, JSON.stringify(segments), $("key").value);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await response.blob());
    link.download = `${name.replace(/\.\w+$/, "")}.${suffix}`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    say(error.message, true);
  }
};
$("key-field").hidden = !(await (await fetch("health")).json()).needs_key;
