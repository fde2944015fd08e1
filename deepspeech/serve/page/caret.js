// Between places in a paragraph's text and the DOM's ranges.

function point(host, offset) {
  for (const node of host.childNodes) {
    if (node instanceof Text && offset <= node.length) return [node, offset];
    offset -= node.textContent.length;
  }
  return [host, host.childNodes.length];
}

export function rangeIn(host, from, to = from) {
  const [[startContainer, startOffset], [endContainer, endOffset]] = [point(host, from), point(host, to)];
  return new StaticRange({ startContainer, startOffset, endContainer, endOffset });
}

export function rectOf(host, from, to = from) {
  const range = new Range();
  range.setStart(...point(host, from));
  range.setEnd(...point(host, to));
  return [...range.getClientRects()].at(-1) ?? host.getBoundingClientRect();
}

export function select(host, from, to = from) {
  host.focus({ preventScroll: true });
  getSelection().setBaseAndExtent(...point(host, from), ...point(host, to));
}

// The selection's [from, to] in `host`, or null if it is elsewhere.
export function selectionIn(host) {
  const selection = getSelection(), range = selection.rangeCount ? selection.getRangeAt(0) : null;
  if (!range || !host.contains(range.commonAncestorContainer)) return null;
  const before = new Range();
  before.setStart(host, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const from = before.toString().length;
  return [from, from + range.toString().length];
}
