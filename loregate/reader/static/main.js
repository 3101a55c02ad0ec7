// Every view works without these; they make it quicker to use. Only a drop needs them.
import "./drops.js";
import "./finder.js";
import "./matches.js";
import "./passage.js";
import { fragment, isDark, request } from "./page.js";

const tellOfTheme = () => dispatchEvent(new Event("themechange"));
document.querySelector(".theme").addEventListener("click", () => {
  const wanted = isDark() ? "light" : "dark";
  const system = matchMedia(`(prefers-color-scheme: ${wanted})`).matches;
  localStorage.setItem("theme", system ? "" : wanted);
  document.documentElement.dataset.theme = system ? "" : wanted;
  tellOfTheme();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", tellOfTheme);

document.querySelector("[data-back]")?.addEventListener("click", () => history.back());

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("mousedown", ({ target, clientX, clientY }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const inside = left <= clientX && clientX <= right && top <= clientY && clientY <= bottom;
    if (target === dialog && !inside) dialog.close();
  });
}

// A form that takes time is sent once, and says that it is working.
for (const form of document.querySelectorAll("form[data-busy]")) {
  form.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    if (form.ariaBusy) return event.preventDefault();
    const button = event.submitter ?? form.querySelector("button");
    const { textContent } = button;
    form.ariaBusy = "true";
    Object.assign(button, { disabled: true, textContent: form.dataset.busy });
    const restore = () => {
      form.ariaBusy = null;
      Object.assign(button, { disabled: false, textContent });
    };
    addEventListener("pageshow", restore, { once: true }); // when Back returns here
  });
}

const choice = document.querySelector(".choices [aria-current]");
if (choice) choice.parentNode.scrollTop = choice.offsetTop - choice.parentNode.offsetTop - 60;

document.querySelector("[data-all]")?.addEventListener("change", ({ target }) => {
  for (const box of target.form.querySelectorAll("[type=checkbox]")) box.checked = target.checked;
});

// A part that is slow to work out comes after the rest of its page.
for (const part of document.querySelectorAll("[data-load]")) {
  fragment(part.dataset.load).then(
    (html) => (part.innerHTML = html),
    (error) => (part.textContent = error.message),
  );
}

for (const save of document.querySelectorAll("details.save")) {
  save.addEventListener("toggle", () => save.querySelector("[name=title]").focus());
}

for (const details of document.querySelectorAll("details[data-text]")) {
  const { href } = details.querySelector("a");
  const load = async () => {
    const text = request(href).then((response) => response.text());
    details.querySelector("pre").textContent = await text.catch((error) => error.message);
  };
  details.addEventListener("toggle", load, { once: true });
}
