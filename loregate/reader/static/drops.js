// Send dropped files one at a time, and follow their progress.
import { base, element, fragment, request } from "./page.js";

const POLL_MS = 400;
const input = document.querySelector(".dropzone input");
const uploads = document.querySelector("#uploads");
const drops = document.querySelector("#drops");
let sending = Promise.resolve();
let polling = Promise.resolve();
let timer;

function send(files) {
  for (const file of files) {
    const state = element("span", { className: "pill accent" }, "sending");
    const bar = element("progress", { ariaLabel: "Progress" });
    const row = element("li", { className: "drop" }, element("b", {}, file.name), state, bar);
    uploads.prepend(row);
    sending = sending.then(() => upload(file)).then(
      () => row.remove(),
      (error) => {
        Object.assign(state, { className: "pill bad", textContent: "refused" });
        bar.replaceWith(element("small", {}, error.message));
      },
    );
  }
}

async function upload(file) {
  const { limit } = input.dataset;
  if (file.size > limit * 1e6) throw new Error(`It is larger than ${limit} MB.`);
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error("It cannot be read. For a folder, run lore ingest FOLDER.");
  });
  const query = new URLSearchParams({ name: file.name });
  await request(`${base}ingest?${query}`, { method: "POST", body: file });
  await poll();
}

/** In a chain, so that an older answer never replaces a newer one. */
function poll() {
  polling = polling.then(async () => {
    clearTimeout(timer);
    try {
      drops.innerHTML = await fragment(`${base}ingest`);
    } catch (error) {
      drops.replaceChildren(element("li", { className: "banner bad" }, error.message));
    }
    if (drops.querySelector("[data-busy]")) timer = setTimeout(poll, POLL_MS);
  });
  return polling;
}

if (input) {
  input.addEventListener("change", () => {
    send([...input.files]);
    input.value = "";
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    addEventListener(kind, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", kind === "dragover");
      if (kind === "drop") send([...event.dataTransfer.files]);
    });
  }
  if (drops.querySelector("[data-busy]")) poll();
}
