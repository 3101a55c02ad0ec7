// A citation opens its passage beside the page.
import { fragment, isPlainClick } from "./page.js";

const dialog = document.querySelector("#passage");

function showQuote(within) {
  within.querySelector("mark.quote")?.scrollIntoView({ block: "center" });
}

addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-passage]");
  if (!link || !isPlainClick(event)) return;
  event.preventDefault();
  try {
    dialog.innerHTML = await fragment(link.href);
  } catch {
    return location.assign(link.href); // the whole page says what is wrong
  }
  if (!dialog.open) dialog.showModal();
  showQuote(dialog);
});

showQuote(document);
