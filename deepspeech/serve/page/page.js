// Starts the page, and takes files. Each other module wires its own part of the page when it is imported.
import "./view.js"; // first, so that the others find a changed paragraph drawn
import * as dictation from "./dictation.js";
import { $ } from "./dom.js";
import "./doubts.js";
import "./downloads.js";
import "./editor.js";
import "./heading.js";
import "./keys.js";
import * as library from "./library.js";
import * as queue from "./queue.js";
import { check } from "./server.js";
import "./shelf.js";
import { hasUnsaved } from "./store.js";

let typedAt = 0;

// A new transcript is shown unless the user has gone back to work on another.
function take(files) {
  const chosenAt = performance.now();
  queue.enqueue([...files], () => !dictation.isBusy() && typedAt < chosenAt);
}

$("paragraphs").addEventListener("input", () => { typedAt = performance.now(); });
$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  take(target.files);
  target.value = "";
};
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, event => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") take(event.dataTransfer.files);
  });
}
addEventListener("beforeunload", event => {
  if (queue.isBusy() || dictation.isBusy() || hasUnsaved()) event.preventDefault();
});
new ResizeObserver(() => {
  document.documentElement.style.scrollPaddingBlock = `${$("tools").offsetHeight}px ${$("dock").offsetHeight}px`;
}).observe($("dock"));

check();
await library.start();
document.body.inert = false;
