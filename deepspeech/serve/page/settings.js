// The hot words and the model, which are remembered, and the API key, which is not.
import { $ } from "./dom.js";

const NAME = "deepspeech-settings";
const FORMAT_VERSION = 1;

let preferredModel = "";

export const key = () => $("key").value.trim();
export const model = () => $("model").value;
export const hotWords = () => $("hot-words").value.split(/[,\n]/).map(phrase => phrase.trim()).filter(Boolean);

export function offerModels(names) {
  if (String(names) === String([...$("model").options].map(option => option.value))) return;
  $("model").replaceChildren(...names.map(name => new Option(name, name, false, name === preferredModel)));
  $("model-field").hidden = names.length < 2;
}

function remember() {
  try {
    const fields = { version: FORMAT_VERSION, hotWords: $("hot-words").value, model: preferredModel };
    localStorage.setItem(NAME, JSON.stringify(fields));
  } catch {
    // With storage turned off, they hold until the page is left.
  }
}

function recall() {
  try {
    const stored = JSON.parse(localStorage.getItem(NAME));
    if (stored?.version === FORMAT_VERSION) [$("hot-words").value, preferredModel] = [stored.hotWords, stored.model];
  } catch {
    // Unreadable settings are as good as none.
  }
}

$("hot-words").oninput = remember;
$("model").onchange = () => {
  preferredModel = model();
  remember();
};
recall();
