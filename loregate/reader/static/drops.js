// Send dropped files, and follow their progress.
import { base, element, fragment, request } from "./page.js";

const POLL_MS = 400;
const CUT_OFF = `cut off at ${base}`;
const input = document.querySelector(".dropzone input");
const uploads = document.querySelector("#uploads");
const drops = document.querySelector("#drops");
const stopped = document.querySelector("#stopped");
const unsent = new Set();
let isPolling = false;
let hasNews = false;

async function send(file) {
  const state = element("span", { className: "pill accent" }, "sending");
  const bar = element("progress", { ariaLabel: "Progress" });
  const row = element("li", { className: "drop" }, element("b", {}, file.name), state, bar);
  uploads.prepend(row);
  unsent.add(file);
  try {
    await upload(file);
    row.dataset.sent = "";
    poll();
  } catch (error) {
    Object.assign(state, { className: "pill bad", textContent: "refused" });
    bar.replaceWith(element("small", {}, error.message));
  }
  unsent.delete(file);
}

async function upload(file) {
  const { limit } = input.dataset;
  if (file.size > limit * 1e6) throw new Error(`It is larger than ${limit} MB.`);
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error("It cannot be read. For a folder, run lore ingest FOLDER.");
  });
  const query = new URLSearchParams({ name: file.name });
  await request(`${base}ingest?${query}`, { method: "POST", body: file });
}

/** One request at a time, so that an older answer never replaces a newer one. */
async function poll() {
  hasNews = true;
  if (isPolling) return;
  isPolling = true;
  stopped.hidden = true;
  try {
    while (hasNews || drops.querySelector("[data-busy]")) {
      hasNews = false;
      const sent = uploads.querySelectorAll("[data-sent]");
      drops.innerHTML = await fragment(`${base}ingest`);
      for (const row of sent) row.remove();
      await new Promise((done) => setTimeout(done, POLL_MS));
    }
  } catch (error) {
    Object.assign(stopped, { hidden: false, textContent: error.message });
  }
  isPolling = false;
}

function tellOfFilesCutOff() {
  const names = localStorage.getItem(CUT_OFF);
  if (!names) return;
  localStorage.removeItem(CUT_OFF);
  const said = `You left Ingest before these files had arrived. Drop them again: ${names}`;
  const banner = element("p", { className: "banner bad cut-off", role: "alert" }, said);
  document.querySelector("main").prepend(banner);
}

addEventListener("pageshow", tellOfFilesCutOff);

if (input) {
  input.addEventListener("change", () => {
    [...input.files].forEach(send);
    input.value = "";
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    addEventListener(kind, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", kind === "dragover");
      if (kind === "drop") [...event.dataTransfer.files].forEach(send);
    });
  }
  // Leaving would cut off what has not arrived, so the browser asks first.
  addEventListener("beforeunload", (event) => {
    if (unsent.size) event.preventDefault();
  });
  // It does not always ask, so the next screen names them too.
  addEventListener("pagehide", () => {
    if (unsent.size) localStorage.setItem(CUT_OFF, [...unsent].map((it) => it.name).join(", "));
  });
  if (drops.querySelector("[data-busy]")) poll();
}
