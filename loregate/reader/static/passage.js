// A citation opens its passage beside the page.
import { element, fragment, isPlainClick } from "./page.js";
import { finishProse } from "./prose.js";

const dialog = document.querySelector("#passage");

function showQuote(within) {
  within.querySelector("mark.quote")?.scrollIntoView({ block: "center" });
}

function showFailure(message) {
  const title = element("h2", {}, "Not verified");
  const close = element("form", { method: "dialog" }, element("button", {}, "Close"));
  const banner = element("p", { className: "banner bad" }, message);
  dialog.replaceChildren(element("header", {}, title, close, banner));
}

addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-passage]");
  if (!link || !isPlainClick(event)) return;
  event.preventDefault();
  try {
    dialog.innerHTML = await fragment(link.href);
  } catch (error) {
    showFailure(error.message);
  }
  if (!dialog.open) dialog.showModal();
  finishProse(dialog);
  showQuote(dialog);
});

showQuote(document);
