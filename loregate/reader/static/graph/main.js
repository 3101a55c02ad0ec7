// The graph view: what is chosen, pointed at and filtered.
import { element } from "../page.js";
import { Camera } from "./camera.js";
import { dotRadius, draw } from "./draw.js";
import { loadGraph } from "./model.js";
import { address, counted, fillPanel } from "./panel.js";

const canvas = document.querySelector("canvas");
const [filter, kind, totals] = ["#filter", "#kind", "#totals"].map((id) => document.querySelector(id));
let graph, camera;
let chosen = {};
let matches = null;
let pointed = null;
let frame = 0;

function redraw() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    const centre = pointed ?? chosen.page ?? null;
    const lit = centre === null ? matches : [centre, ...graph.near[centre]];
    draw(canvas, graph, camera, { centre, lit: lit && new Set(lit) });
  });
}

/** The address holds the chosen page, so that Back returns to it. */
function choose(choice, { moves = true } = {}) {
  const { page, group } = (chosen = choice);
  const query = page === undefined ? "" : `?${new URLSearchParams({ focus: graph.nodes[page].path })}`;
  history.replaceState(null, "", location.pathname + query);
  fillPanel(graph, chosen, matches, choose);
  if (!moves) return redraw();
  if (page === undefined) return camera.fit(group === undefined ? undefined : [graph.groups[group]]);
  // Seen from far enough to hold them all, many neighbours would be too small to name.
  const isClose = (it) => graph.near[page].length < 12 || graph.groupOf[it] === graph.groupOf[page];
  const shown = [page, ...graph.near[page].filter(isClose)];
  camera.fit(shown.map((it) => ({ x: graph.x[it], y: graph.y[it], radius: 40 })));
}

function applyFilter() {
  const words = filter.value.trim().toLowerCase();
  const fits = ({ title, path, type }) =>
    `${title}\n${path}`.toLowerCase().includes(words) && [type, ""].includes(kind.value);
  matches = words || kind.value ? graph.byRank.filter((page) => fits(graph.nodes[page])) : null;
  choose({});
}

function pageUnder({ offsetX, offsetY }) {
  const [x, y] = [(offsetX - camera.x) / camera.scale, (offsetY - camera.y) / camera.scale];
  const distance = (page) => Math.hypot(graph.x[page] - x, graph.y[page] - y) * camera.scale;
  const nearest = graph.byRank.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  return distance(nearest) <= dotRadius(graph, nearest, camera.scale) + 5 ? nearest : null;
}

function point(page) {
  if (page !== pointed) redraw();
  pointed = page;
  canvas.style.cursor = page === null ? "" : "pointer";
}

/** The point between the first two pointers, and how far apart they are. One alone has no span. */
function grip(held) {
  const [a, b = a] = held.values();
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) };
}

function followPointer() {
  const held = new Map(); // where each finger, or the mouse, last was
  let travelled = 0;
  const hold = (event) => held.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
  canvas.onpointerdown = (event) => {
    if (!held.size) travelled = 0;
    hold(event);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!held.has(event.pointerId)) return point(pageUnder(event));
    const before = grip(held);
    hold(event);
    const now = grip(held);
    travelled += Math.hypot(now.x - before.x, now.y - before.y);
    camera.move(now.x - before.x, now.y - before.y);
    if (before.span && now.span) camera.zoom(now.span / before.span, now.x, now.y);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => held.delete(event.pointerId);
  canvas.onpointerleave = () => point(null);
  canvas.onclick = (event) => {
    const page = pageUnder(event);
    if (travelled < 5) choose(page === null ? {} : { page }, { moves: false });
  };
  canvas.ondblclick = (event) => {
    const page = pageUnder(event);
    if (page === null) camera.zoom(2, event.offsetX, event.offsetY);
    else location.assign(address(graph.nodes[page]));
  };
}

function start() {
  const types = [...new Set(graph.nodes.map((node) => node.type))].sort();
  kind.append(...types.map((type) => element("option", {}, type)));
  camera = new Camera(canvas, graph.groups, redraw);
  camera.fit();
  const focus = new URLSearchParams(location.search).get("focus");
  const page = graph.nodes.findIndex((node) => node.path === focus);
  choose(page < 0 ? {} : { page });
  followPointer();
  filter.oninput = kind.oninput = applyFilter;
  for (const button of document.querySelectorAll("[data-key]")) {
    button.onclick = () => camera.press(button.dataset.key);
  }
  addEventListener("themechange", () => choose(chosen, { moves: false }));
  new ResizeObserver(() => (camera.isFitted ? camera.fit() : redraw())).observe(canvas);
}

try {
  graph = await loadGraph(canvas.clientWidth / canvas.clientHeight || 1);
  if (graph.nodes.length > 1) start();
  else document.querySelector("#nothing").hidden = false;
  const sources = graph.nodes.filter((node) => node.type === "source").length;
  totals.textContent = [
    counted(graph.nodes.length - sources, "page"),
    ...(sources ? [counted(sources, "source")] : []),
    counted(graph.links.length, "linked pair"),
  ].join(", ");
} catch (error) {
  totals.textContent = error.message;
}
