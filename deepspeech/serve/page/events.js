// How the modules hear of each other's changes.
//   change (transcript, change)  a transcript has changed, here or in another tab
//   commit (transcript, change)  the change was made here, and is to be stored
//   open                         another transcript is shown, or none
//   list                         the transcripts or the waiting files have changed

const listeners = { change: [], commit: [], open: [], list: [] };

export function on(names, listener) {
  for (const name of names.split(" ")) listeners[name].push(listener);
}

export function emit(name, ...details) {
  for (const listener of listeners[name]) listener(...details);
}
