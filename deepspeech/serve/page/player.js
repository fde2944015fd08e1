// Playing the shown transcript's audio, and marking the word that is heard.
import { $, clock, setText } from "./dom.js";
import { on } from "./events.js";
import { addLayer, repaint } from "./highlights.js";
import { current } from "./library.js";
import { clear, warn } from "./notices.js";
import { spanOf } from "./paragraphs.js";
import { follow, resumeFollowing } from "./scrolling.js";

const LEAD = 0.15; // seconds; a word is timed from its first letter, which comes after its first sound
export const STEP = 3; // seconds

const player = $("player");
let loadedBytes = 0, stopAt = Infinity, playing = {}, frame = null;

// The audio grows while it is recognized, so it is loaded again once a later part is wanted.
function seek(seconds) {
  const { audio } = current;
  seconds = Math.min(Math.max(seconds, 0), audio.seconds);
  if (audio.bytes > loadedBytes && !(seconds + STEP < player.duration)) {
    const wasPlaying = !player.paused;
    URL.revokeObjectURL(player.src);
    player.src = URL.createObjectURL(audio.cutter()());
    loadedBytes = audio.bytes;
    if (wasPlaying) play();
  }
  player.currentTime = seconds;
  stopAt = Infinity;
  resumeFollowing();
  show();
}

function play() {
  player.play().then(() => clear("player"), error => {
    if (error.name !== "AbortError") warn("player", "The audio cannot be played. Reload the page, and try again.");
  });
}

export function playFrom(start, end = Infinity) {
  if (!current?.audio.bytes || current.isLive) return; // the microphone would hear it
  seek(start);
  stopAt = end;
  play();
}

export const playWord = word => playFrom(word.start - LEAD);
export const pause = () => player.pause();

export function toggle() {
  if (!player.paused) pause();
  else playFrom(player.ended ? 0 : player.currentTime);
}

export function skip(seconds) {
  if (current) seek(player.currentTime + seconds);
}

export function changeSpeed(steps) {
  const speeds = $("speed");
  speeds.selectedIndex = Math.min(Math.max(speeds.selectedIndex + steps, 0), speeds.length - 1);
  player.playbackRate = player.defaultPlaybackRate = Number(speeds.value);
}

function show() {
  const time = player.currentTime, seconds = current?.audio.seconds ?? 0;
  setText($("play"), player.paused ? "Play" : "Pause");
  setText($("clock"), `${clock(time)} / ${clock(seconds)}`);
  Object.assign($("position"), { max: seconds, value: time, ariaValueText: clock(time) });
  $("play").disabled = Boolean(current?.isLive);
  $("transport").hidden = !seconds;
  markWord();
}

function markWord() {
  const hasBegun = ({ start }) => start - LEAD <= player.currentTime + 0.001;
  const paragraph = loadedBytes ? current.paragraphs.findLast(one => one.words.length && hasBegun(one)) : undefined;
  const word = paragraph?.words.findLast(hasBegun), hasMoved = word?.start !== playing.word?.start;
  if (word === playing.word) return;
  playing = { id: paragraph?.id, word };
  repaint();
  if (word && hasMoved && stopAt === Infinity) follow(paragraph.id, ...spanOf(word));
}

// The player's own events come only four times a second, which skips words.
function tick() {
  cancelAnimationFrame(frame);
  if (player.currentTime >= stopAt) pause();
  markWord();
  if (!player.paused) frame = requestAnimationFrame(tick);
}

addLayer("playing", 3, ({ id }) => id === playing.id ? [spanOf(playing.word)] : []);
player.onplay = player.onpause = player.ontimeupdate = () => {
  show();
  tick();
};
player.onended = () => current.audio.bytes > loadedBytes && playFrom(player.duration);
$("play").onclick = toggle;
$("back").onclick = () => skip(-STEP);
$("speed").onchange = () => changeSpeed(0);
$("position").oninput = ({ target }) => seek(target.valueAsNumber);
on("change", transcript => transcript === current && show());
on("open", () => {
  URL.revokeObjectURL(player.src);
  player.removeAttribute("src");
  player.load();
  loadedBytes = 0;
  clear("player");
  show();
});
