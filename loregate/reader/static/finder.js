// Search as you type. One request is out at a time, and the last word typed always gets its own.
import { base, element, fragment, isPlainClick } from "./page.js";

const dialog = document.querySelector("#finder");
const input = dialog.querySelector("input");
const list = dialog.querySelector("#found");
let shown = null;
let loading = null;

function open(event) {
  event.preventDefault();
  if (!dialog.open) dialog.showModal();
  input.select();
  shown = null;
  refresh();
}

function refresh() {
  loading ??= catchUp().finally(() => (loading = null));
  return loading;
}

async function catchUp() {
  while (shown !== input.value) {
    shown = input.value;
    try {
      list.innerHTML = await fragment(`${base}search?${new URLSearchParams({ q: shown })}`);
    } catch (error) {
      list.replaceChildren(element("p", { className: "quiet" }, error.message));
    }
    choose(0);
  }
}

const options = () => [...list.querySelectorAll("[role=option]")];
const chosen = () => list.querySelector("[aria-selected=true]");

function choose(wanted) {
  const all = options();
  const option = all.at(wanted % all.length);
  all.forEach((each, at) => {
    each.id = `option-${at}`;
    each.setAttribute("aria-selected", each === option);
  });
  input.setAttribute("aria-activedescendant", option?.id ?? "");
  if (option === all[0]) list.scrollTop = 0;
  else option.scrollIntoView({ block: "nearest" });
}

input.addEventListener("input", refresh);

input.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.isComposing) return;
  event.preventDefault();
  choose(options().indexOf(chosen()) + step);
});

input.form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await refresh();
  chosen()?.click();
});

document.querySelector(".find").addEventListener("click", (event) => {
  if (isPlainClick(event)) open(event);
});

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select, textarea");
  const withCommand = event.metaKey || event.ctrlKey;
  if (withCommand ? event.key === "k" : event.key === "/" && !isTyping) open(event);
});

addEventListener("pagehide", () => dialog.close());
