// A search's hit opens at its match. The address has the words to `find`, and those `near` them.
import { element } from "./page.js";

const query = new URLSearchParams(location.search);
const wordsOf = (name) => query.get(name)?.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
// A letter of a script that has spaces between its words. A match does not begin beside one.
const LETTER = String.raw`[[\p{L}\p{N}]--[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}]]`;

/** Mark each of the words in the page's text and properties, and return the marks. */
function markAll(words) {
  const longestFirst = words.toSorted((one, other) => other.length - one.length);
  const pattern = new RegExp(`(?<!${LETTER})(${longestFirst.join("|")})(?!${LETTER})`, "iv");
  for (const parent of document.querySelectorAll("main :is(.prose, dd), main :is(.prose, dd) *")) {
    if (parent.closest("math, .diagram")) continue;
    for (const text of [...parent.childNodes].filter((node) => node instanceof Text)) {
      const pieces = text.data.split(pattern); // other text and a match, by turns
      const marked = (piece, at) => (at % 2 ? element("mark", { className: "match" }, piece) : piece);
      if (pieces.length > 1) text.replaceWith(...pieces.map(marked));
    }
  }
  return [...document.querySelectorAll("mark.match")];
}

/** Return the first mark of the paragraph that has most of the words. */
function best(marks, words) {
  const scores = new Map();
  let found = marks[0];
  let most = 0;
  for (const mark of marks) {
    const block = mark.closest("p, li, tr, pre, dd, h1, h2, h3, h4, h5, h6, summary, div");
    if (scores.has(block)) continue;
    const text = block.textContent.toLowerCase();
    scores.set(block, words.filter((word) => text.includes(word.toLowerCase())).length);
    if (scores.get(block) > most) [found, most] = [mark, scores.get(block)];
  }
  return found;
}

const words = wordsOf("find");
const match = words.length && best(markAll(words), [...words, ...wordsOf("near")]);
if (match) {
  for (const folded of document.querySelectorAll("main details")) folded.open ||= folded.contains(match);
  // Back and Reload keep the reader's own place.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate" && !location.hash) {
    const show = () => match.scrollIntoView({ block: "center" });
    show();
    addEventListener("load", show); // pictures above it have taken their room
  }
}
