// The buttons that save the shown transcript as a file.
import { $, element } from "./dom.js";
import { on } from "./events.js";
import { asJson, asSubtitles, asText } from "./formats.js";
import { current } from "./library.js";
import { clear, warn } from "./notices.js";
import { check, Refusal } from "./server.js";
import { asShard, checkedIn } from "./training.js";

const PATIENCE_MS = 60_000;
const KEEP_MS = 60_000; // for the browser to begin reading a download
const WRITERS = {
  txt: asText,
  json: asJson,
  srt: transcript => asSubtitles("srt", transcript, AbortSignal.timeout(PATIENCE_MS)),
  vtt: transcript => asSubtitles("vtt", transcript, AbortSignal.timeout(PATIENCE_MS)),
  wav: transcript => transcript.audio.cutter()(),
  tar: asShard,
};

function fileName({ name, isDictated, partial }, suffix) {
  const stem = isDictated ? name : name.replace(/(?<=.)\.\w+$/, "");
  return `${stem}${suffix === "tar" ? ".checked" : partial ? ".partial" : ""}.${suffix}`;
}

async function save(transcript, suffix) {
  clear("download");
  if (suffix === "tar" && !checkedIn(transcript).length) {
    return warn("download", "No paragraph is checked. Tick the box beside each one whose words are all right.");
  }
  try {
    const download = fileName(transcript.facts, suffix);
    const content = new Blob([await WRITERS[suffix](transcript)], { type: "application/octet-stream" });
    const link = element("a", { href: URL.createObjectURL(content), download });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), KEEP_MS);
  } catch (error) {
    const cause = error instanceof Refusal ? error.message : "The server, which writes them, could not be used.";
    check();
    warn("download", `The subtitles were not saved. ${cause} Try again, or save text or JSON, which need no server.`);
  }
}

$("downloads").onclick = ({ target }) => target.dataset.suffix && save(current, target.dataset.suffix);
on("open commit", () => clear("download"));
