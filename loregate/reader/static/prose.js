// What a page's text needs of the browser: its styles and its diagrams.
import { base, element, isDark, request } from "./page.js";

const SECONDS_FOR_A_DIAGRAM = 20;
const script = `${base}mermaid.js`;
let fetched, worker;
let queue = Promise.resolve();

/** Return a diagram as SVG. A worker draws it: that has no document, and can be stopped. */
async function svgOf(text) {
  await (fetched ??= request(script).then((response) => response.blob()));
  worker ??= new Worker("/static/diagram-worker.js");
  const { promise, resolve } = Promise.withResolvers();
  const stop = (error) => {
    worker.terminate();
    worker = null;
    resolve({ error });
  };
  const timer = setTimeout(stop, SECONDS_FOR_A_DIAGRAM * 1000, "It took too long.");
  worker.onerror = () => stop("Mermaid did not start.");
  worker.onmessage = ({ data }) => resolve(data);
  worker.postMessage({ script, text, theme: isDark() ? "dark" : "default" });
  const answer = await promise;
  clearTimeout(timer);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

/** Show a diagram as a picture, in which a browser runs and loads nothing, or else say why not. */
async function draw(figure) {
  const [caption, source] = ["figcaption", "pre"].map((tag) => figure.querySelector(tag));
  try {
    const { svg, width } = await svgOf(source.textContent);
    const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
    const picture = element("img", { src, width, alt: source.textContent });
    await picture.decode();
    figure.querySelector("img")?.remove();
    const wasAt = document.querySelector(":target")?.getBoundingClientRect().top;
    figure.append(picture);
    if (wasAt >= 0 && wasAt < innerHeight) {
      scrollBy(0, document.querySelector(":target").getBoundingClientRect().top - wasAt);
    }
  } catch (error) {
    caption.textContent = `Mermaid diagram, shown as its source. ${error.message}`;
  }
}

function drawDiagrams(within) {
  for (const figure of within.querySelectorAll(".diagram")) queue = queue.then(() => draw(figure));
}

/** Finish the texts in a part of the document that has just arrived. */
export function finishProse(within) {
  // The server lets only harmless properties into these.
  for (const styled of within.querySelectorAll(".prose [data-style]")) {
    styled.style.cssText = styled.dataset.style;
  }
  for (const folded of within.querySelectorAll(".prose details:has(mark.quote)")) folded.open = true;
  drawDiagrams(within);
}

finishProse(document);
addEventListener("themechange", () => drawDiagrams(document));
