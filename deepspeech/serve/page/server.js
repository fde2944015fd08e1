// Requests to the server. A failure becomes a message that gives the cause and the next step.
import { $ } from "./dom.js";
import { clear, warn } from "./notices.js";
import * as settings from "./settings.js";

const RETRY_MS = 2000;
const PATIENCE_MS = 15_000;
const UNREACHABLE = "The server cannot be reached. Check the network, and that deepspeech serve is running.";

// The server cannot be used at all for now. A notice says why, for as long as that holds.
export class Unavailable extends Error {}

// The server has turned down one request.
export class Refusal extends Error {
  constructor(cause, status) {
    super(`Refused: ${cause}.${status === 413 ? " Send less, or start the server with a higher limit." : ""}`, { cause });
  }
}

let retry = null, wake = Promise.withResolvers(), checks = 0;

export async function post(path, body, signal) {
  const key = settings.key();
  if (/[^ -~]/.test(key)) throw refusedKey(key);
  let response;
  try {
    response = await fetch(path, { method: "POST", body, signal, headers: key ? { Authorization: `Bearer ${key}` } : {} });
  } catch (error) {
    throw error.name === "AbortError" ? error : new Unavailable(UNREACHABLE);
  }
  if (response.ok) return response;
  const { status } = response, own = (await response.json().catch(() => null))?.error?.message;
  if (own && status === 401) throw refusedKey(key);
  if (own && status === 403) throw new Unavailable(`The server refuses this page: ${own}.`);
  if (own) throw new Refusal(own, status);
  if (status === 500) throw new Refusal("the server had an internal error, which its log describes");
  if (status === 413) throw new Refusal("it is too large for a proxy in front of the server; send less, or raise its limit");
  throw new Unavailable(`A proxy answered ${status} in place of the server. Check that deepspeech serve runs behind it.`);
}

function refusedKey(key) {
  $("key-field").hidden = false;
  return new Unavailable(`${key ? "The API key is wrong" : "This server needs an API key"}. Enter it at the top of the page.`);
}

// Gives the server's models and limits, or null if it cannot be used. Then it goes on asking until it can.
export async function check() {
  const number = ++checks;
  let state = null, problem = null;
  clearTimeout(retry);
  try {
    state = await (await post("ready", null, AbortSignal.timeout(PATIENCE_MS))).json();
  } catch (error) {
    problem = error instanceof Unavailable ? error.message : UNREACHABLE;
  }
  if (number < checks) return state; // a later answer counts, as for a key that was being typed
  if (problem) {
    warn("server", problem);
    retry = setTimeout(check, RETRY_MS);
  } else {
    clear("server");
    settings.offerModels(state.models);
    wake.resolve(state);
    wake = Promise.withResolvers();
  }
  return state;
}

// `check`, waiting for as long as it takes.
export function whenReady(signal) {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    wake.promise.then(resolve);
    check();
  });
}

$("key").oninput = check;
