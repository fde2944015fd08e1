// Keeping transcripts in the browser's IndexedDB. Each paragraph is a record, so a keystroke writes little.
import { clear, warn } from "./notices.js";

const NAME = "deepspeech";
const FORMAT_VERSION = 1;
const TABLES = ["facts", "paragraphs", "audio"]; // every key is an array that begins with the transcript's id
const ADVICE = "Save your work as a file before you leave this page.";
const CAUSES = {
  QuotaExceededError: "Its storage is full: delete a transcript that you no longer need.",
  VersionError: "Its storage belongs to a later version of this page, and is left as it is.",
};

const unsaved = new Map(); // the latest record for each key, until it is on disk
const result = request => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});
const ended = transaction => new Promise((resolve, reject) => {
  transaction.oncomplete = resolve;
  transaction.onabort = () => reject(transaction.error);
});
const keysOf = id => IDBKeyRange.bound([id], [id, []]);
const database = await open().catch(complain);

async function open() {
  const request = indexedDB.open(NAME, FORMAT_VERSION);
  request.onupgradeneeded = () => TABLES.forEach(table => request.result.createObjectStore(table));
  const opened = await result(request);
  opened.onversionchange = () => opened.close();
  return opened;
}

function complain(error) {
  const cause = CAUSES[error?.name] ?? "Its storage is turned off or has failed.";
  warn("storage", `This browser cannot keep your work. ${cause} ${ADVICE}`);
}

export const hasUnsaved = () => unsaved.size > 0;

export async function readFacts() {
  return (database && await result(database.transaction("facts").objectStore("facts").getAll()).catch(complain)) ?? [];
}

// Gives the change that fills an empty transcript.
export async function readContent(id) {
  const transaction = database.transaction(TABLES);
  const read = table => result(transaction.objectStore(table).getAll(keysOf(id)));
  const [put, audio] = await Promise.all([read("paragraphs"), read("audio")]);
  return { put, audio };
}

// The audio goes apart, so that a lack of room for it does not cost the text.
export function write(facts, { put = [], removed = [], audio = [] }) {
  const record = (table, key, value) => ({ table, key: [facts.id, key], value });
  const text = [
    record("facts", "", facts),
    ...removed.map(id => record("paragraphs", id, null)),
    ...put.map(paragraph => record("paragraphs", paragraph.id, paragraph)),
  ];
  const failedText = failed().filter(({ table }) => table !== "audio");
  return Promise.all([save([...failedText, ...text]), save(audio.map(part => record("audio", part.at, part)))]);
}

export async function erase(id) {
  for (const [name, { key }] of unsaved) if (key[0] === id) unsaved.delete(name);
  if (!database) return;
  const transaction = database.transaction(TABLES, "readwrite");
  for (const table of TABLES) transaction.objectStore(table).delete(keysOf(id));
  await ended(transaction);
  if (!hasUnsaved()) clear("storage");
  await save(failed()); // there may be room now
}

const failed = () => [...unsaved.values()].filter(record => record.hasFailed);
const nameOf = ({ table, key }) => `${table} ${key}`;

async function save(records) {
  if (!records.length) return;
  for (const record of records) unsaved.set(nameOf(record), Object.assign(record, { hasFailed: false }));
  if (!database) return;
  try {
    const transaction = database.transaction([...new Set(records.map(({ table }) => table))], "readwrite");
    for (const { table, key, value } of records) {
      if (value) transaction.objectStore(table).put(value, key);
      else transaction.objectStore(table).delete(key);
    }
    transaction.commit(); // without waiting for this page, which may be about to close
    await ended(transaction);
    for (const record of records) if (unsaved.get(nameOf(record)) === record) unsaved.delete(nameOf(record));
    if (!failed().length) clear("storage");
  } catch (error) {
    for (const record of records) record.hasFailed = true;
    complain(error);
  }
}
