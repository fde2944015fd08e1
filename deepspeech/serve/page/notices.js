// Messages at the foot of the window. Each has a topic, so that whoever raised it can take it back.
import { $, element, setText } from "./dom.js";

const shown = new Map();

export function tell(topic, text, isBad = false) {
  if (!shown.has(topic)) shown.set(topic, $("notices").appendChild(element("p")));
  setText(shown.get(topic), text);
  shown.get(topic).className = isBad ? "bad" : "";
}

export const warn = (topic, text) => tell(topic, text, true);

export function clear(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}
