// Small helpers for what the page shows.

export const $ = id => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Writing the same text again would move the caret, and make a screen reader repeat it.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const pad = number => String(number).padStart(2, "0");
  return `${hours ? `${hours}:` : ""}${pad(minutes)}:${pad(rest)}`;
}

export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
