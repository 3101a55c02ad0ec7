// The list beside the graph. It reaches every page that the pointer can, by keyboard.
import { base, element } from "../page.js";
import { colour } from "./draw.js";

const MOST_LISTED = 200;
const panel = document.querySelector("#panel");

export function address(node) {
  return `${base}read/${node.path.split("/").map(encodeURIComponent).join("/")}`;
}

export const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** `choose` is called with `{page}`, `{group}`, or `{}` for the whole graph. */
export function fillPanel(graph, { page, group }, matches, choose) {
  const item = (number, name, amount, choice) => {
    const dot = element("span", { className: "dot" });
    dot.style.background = colour(graph.groups[number], number);
    const words = element("span", { className: "name" }, name);
    const total = element("span", { className: "quiet" }, amount.toLocaleString("en"));
    const properties = { className: "item", title: name, onclick: () => choose(choice) };
    return element("button", properties, dot, words, total);
  };
  const nameOf = (it) => it.name ?? graph.nodes[it.pages[0]].title;
  const list = (heading, pages) => [
    element("h2", {}, heading),
    ...pages.slice(0, MOST_LISTED).map((it) =>
      item(graph.groupOf[it], graph.nodes[it].title, graph.near[it].length, { page: it }),
    ),
    pages.length > MOST_LISTED ? element("small", {}, "Type a name to find the others.") : "",
  ];
  const back = element("button", { onclick: () => choose({}) }, "All groups");
  const actions = (...buttons) => element("div", { className: "actions" }, ...buttons, back);
  const hadFocus = panel.contains(document.activeElement);

  if (page !== undefined) {
    const node = graph.nodes[page];
    const near = graph.near[page].toSorted((a, b) => graph.near[b].length - graph.near[a].length);
    panel.replaceChildren(
      element("h2", { className: "plain" }, node.title),
      element("small", {}, `${node.type} · ${node.path}`),
      actions(element("a", { className: "button", href: address(node) }, "Open")),
      ...list(counted(near.length, "neighbour"), near),
    );
  } else if (group !== undefined) {
    const it = graph.groups[group];
    const heading = element("h2", { className: "plain" }, nameOf(it));
    panel.replaceChildren(heading, actions(), ...list(counted(it.pages.length, "page"), it.pages));
  } else if (matches) {
    panel.replaceChildren(...list(counted(matches.length, "page"), matches));
  } else {
    const items = graph.groups.map((it, at) => item(at, nameOf(it), it.pages.length, { group: at }));
    panel.replaceChildren(element("h2", {}, "Groups, by best-linked page"), ...items);
  }
  if (hadFocus) panel.querySelector("a, button")?.focus({ preventScroll: true });
}
