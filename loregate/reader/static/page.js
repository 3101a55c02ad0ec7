// What the other modules need of the page and of the server.

export const base = document.body.dataset.base;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function isDark() {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

/** A response that is OK. Otherwise it throws what the server's error page says. */
export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The reader has stopped. Start it again with lore serve.");
  });
  if (response.ok) return response;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const said = page.querySelector(".empty") ?? page.body;
  throw new Error(said.textContent.replace(/\s+/g, " ").trim());
}

/** The part of a view that goes inside this page. The server has escaped all text in it. */
export async function fragment(address) {
  const url = new URL(address, location.href);
  url.searchParams.set("fragment", "1");
  return (await request(url)).text();
}

/** A click that the browser would not turn into a new tab or window. */
export function isPlainClick(event) {
  return !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
}
