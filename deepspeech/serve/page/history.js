// Undo and redo. An entry is the change that reverses an edit.

const BURST_MS = 1000; // keystrokes closer than this are undone together
const MAX_ENTRIES = 1000;

export class History {
  undos = [];
  redos = [];
  #last = {};

  // Edits with the same `burst` all replace one paragraph, so the first one's reverse undoes them all.
  record(reverse, burst) {
    const now = performance.now();
    const goesOn = burst && burst === this.#last.burst && now - this.#last.time < BURST_MS;
    if (!goesOn) this.undos.push(reverse);
    if (this.undos.length > MAX_ENTRIES) this.undos.shift();
    this.redos = [];
    this.#last = { burst, time: now };
  }

  // `apply` makes a change and returns its reverse. Gives both, or nothing if there is no step to take.
  step(isRedo, apply) {
    const [from, to] = isRedo ? [this.redos, this.undos] : [this.undos, this.redos];
    if (!from.length) return null;
    const change = from.pop(), reverse = apply(change);
    to.push(reverse);
    this.#last = {};
    return { change, reverse };
  }
}
