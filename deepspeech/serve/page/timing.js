// Giving times to the words of a text, from the timed words that it was edited from.
// A word is {text, at, start, end, confidence}, and `at` is its place in the text.

const ADDED_WORD_SECONDS = 0.4; // at most, for a word that replaces none
const MAX_COMPARISONS = 1e6;
const SPACED = /\S+/g;
const UNSPACED = /\S[\p{M}\p{P}]*/gu;

// `before` is {words, start, end}. Added words stay between `earliest` and `latest`.
export function timedWords(text, before, { separator, earliest = before.start, latest = before.end, isTyped }) {
  const tokens = Array.from(text.matchAll(separator ? SPACED : UNSPACED), match => ({ text: match[0], at: match.index }));
  const old = before.words, words = [];

  function timed(added, replaced, previous, next) {
    const confidence = isTyped ? 1 : replaced.reduce((least, word) => Math.min(least, word.confidence), 1);
    if (replaced.length) return spread(added, replaced[0].start, replaced.at(-1).end, confidence);
    const wanted = added.length * ADDED_WORD_SECONDS;
    if (next && !previous) return spread(added, Math.max(earliest, next.start - wanted), next.start, confidence);
    const start = previous?.end ?? before.start;
    const end = Math.min(next?.start ?? latest, previous ? start + wanted : Math.max(start + wanted, before.end));
    return spread(added, start, end, confidence);
  }

  let oldFrom = 0, newFrom = 0;
  for (const [i, j] of [...pairs(old.map(bare), tokens.map(bare)), [old.length, tokens.length]]) {
    for (const word of timed(tokens.slice(newFrom, j), old.slice(oldFrom, i), old[oldFrom - 1], old[i])) words.push(word);
    if (j < tokens.length) words.push({ ...old[i], ...tokens[j] });
    [oldFrom, newFrom] = [i + 1, j + 1];
  }
  return words;
}

// A word is still the same one with other marks or capitals.
function bare({ text }) {
  return text.replace(/\p{P}/gu, "").toLowerCase();
}

// Shares a span of time among tokens, by their lengths.
function spread(tokens, start, end, confidence) {
  const letters = tokens.reduce((sum, token) => sum + token.text.length, 0);
  const timeAt = letter => Math.round(1000 * (start + Math.max(end - start, 0) * letter / letters)) / 1000;
  let done = 0;
  return tokens.map(token => {
    const from = timeAt(done);
    done += token.text.length;
    return { ...token, start: from, end: timeAt(done), confidence };
  });
}

// The indices [i, j] of the items that two lists have in common, in order.
function pairs(a, b) {
  const shorter = Math.min(a.length, b.length);
  let head = 0, tail = 0;
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const middle = longestCommon(a.slice(head, a.length - tail), b.slice(head, b.length - tail));
  return [
    ...Array.from({ length: head }, (_, i) => [i, i]),
    ...middle.map(([i, j]) => [head + i, head + j]),
    ...Array.from({ length: tail }, (_, i) => [a.length - tail + i, b.length - tail + i]),
  ];
}

function longestCommon(a, b) {
  if (a.length * b.length > MAX_COMPARISONS) return commonNearby(a, b);
  const lengths = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i][j] = a[i] === b[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  const found = [];
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    if (a[i] === b[j]) found.push([i++, j++]);
    else if (lengths[i + 1][j] >= lengths[i][j + 1]) i++;
    else j++;
  }
  return found;
}

// For lists too long to compare whole: a window at a time, trusting the first half of each window's pairs.
function commonNearby(a, b) {
  const width = Math.sqrt(MAX_COMPARISONS), found = [];
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    const near = longestCommon(a.slice(i, i + width), b.slice(j, j + width));
    const trusted = near.slice(0, Math.max(near.length / 2, 1)).map(([di, dj]) => [i + di, j + dj]);
    found.push(...trusted);
    [i, j] = trusted.length ? trusted.at(-1).map(index => index + 1) : [i + width, j + width];
  }
  return found;
}
