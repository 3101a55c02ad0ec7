// Paint the graph. From afar it shows groups and their strongest ties; nearer, pages and links.
import { isDark } from "../page.js";
import { drawLabels } from "./labels.js";

const FEW_LINKS = 500;

export function colour(group, number, opacity = 1) {
  const [lightness, chroma] = [isDark() ? 0.76 : 0.6, group.name ? 0.01 : 0.115];
  return `oklch(${lightness} ${chroma} ${(200 + number * 137.5) % 360} / ${opacity})`;
}

export function dotRadius(graph, page, scale) {
  const weight = Math.log1p(graph.near[page].length) / Math.log1p(graph.mostLinks || 1);
  return Math.max((3 + 5 * weight ** 2) * Math.min(scale ** 0.8, scale ** 0.25), 0.8);
}

/** `lit` is the set of pages that stand out, if any do; `centre` is the one whose links show. */
export function draw(canvas, graph, camera, { lit, centre }) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const { color: ink, backgroundColor: paper, fontFamily } = getComputedStyle(document.body);
  const place = (x, y) => [x * camera.scale + camera.x, y * camera.scale + camera.y];
  const at = (page) => place(graph.x[page], graph.y[page]);
  const seen = graph.byRank.filter((page) => {
    const [x, y] = at(page);
    return x > -20 && y > -20 && x < width + 20 && y < height + 20;
  });
  const scene = { pen, graph, scale: camera.scale, place, at, seen, lit, centre, ink, paper };
  drawGroups(scene);
  drawLinks(scene);
  drawPages(scene);
  const radius = (page) => dotRadius(graph, page, camera.scale);
  drawLabels({ ...scene, radius, font: fontFamily, width, height });
}

function drawGroups({ pen, graph, scale, place, lit, ink, paper }) {
  const { groups, bridges } = graph;
  pen.strokeStyle = ink;
  pen.globalAlpha = lit ? 0.03 : 0.09;
  for (const { from, to, share } of graph.links.length > FEW_LINKS ? bridges : []) {
    pen.lineWidth = 1 + 6 * share;
    lines(pen, [[place(from.x, from.y), place(to.x, to.y)]]);
  }
  pen.globalAlpha = 1;
  groups.forEach((group, number) => {
    pen.beginPath();
    pen.arc(...place(group.x, group.y), group.radius * scale, 0, 2 * Math.PI);
    for (pen.fillStyle of [paper, colour(group, number, lit ? 0.04 : 0.08)]) pen.fill();
  });
}

function drawLinks({ pen, graph, scale, at, seen, lit, centre, ink }) {
  const { groupOf, near } = graph;
  const isSmall = graph.links.length <= FEW_LINKS;
  const [inside, across] = [graph.groups.map(() => []), []];
  for (const page of isSmall ? graph.byRank : scale > 0.75 ? seen : []) {
    for (const other of near[page]) {
      const list = groupOf[other] === groupOf[page] ? inside[groupOf[page]] : isSmall && across;
      if (list && other < page) list.push([at(page), at(other)]);
    }
  }
  pen.lineWidth = 1;
  pen.globalAlpha = lit ? 0.3 : 1;
  inside.forEach((pairs, number) => {
    const group = graph.groups[number];
    pen.strokeStyle = colour(group, number, Math.min(2.4 / Math.sqrt(pairs.length), 0.4));
    lines(pen, pairs);
  });
  pen.strokeStyle = ink;
  pen.globalAlpha *= Math.min(1 / Math.sqrt(across.length), 0.18);
  lines(pen, across);
  if (centre !== null) {
    pen.globalAlpha = Math.min(2.5 / Math.sqrt(near[centre].length), 0.5);
    lines(pen, near[centre].map((other) => [at(centre), at(other)]));
  }
  pen.globalAlpha = 1;
}

function drawPages({ pen, graph, scale, at, seen, lit, centre, ink }) {
  const colours = graph.groups.map((group, number) => colour(group, number));
  let last;
  for (const page of seen.toSorted((a, b) => graph.groupOf[a] - graph.groupOf[b])) {
    const [x, y] = at(page);
    const radius = Math.max(dotRadius(graph, page, scale), lit?.has(page) ? 2.5 : 0);
    if (last !== graph.groupOf[page]) pen.fillStyle = colours[(last = graph.groupOf[page])];
    pen.globalAlpha = lit && !lit.has(page) ? 0.2 : 1;
    pen.beginPath();
    if (graph.nodes[page].type === "source") pen.rect(x - radius, y - radius, 2 * radius, 2 * radius);
    else pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    if (page === centre) Object.assign(pen, { strokeStyle: ink, lineWidth: 2 }).stroke();
  }
  pen.globalAlpha = 1;
}

function lines(pen, pairs) {
  pen.beginPath();
  for (const [from, to] of pairs) {
    pen.moveTo(...from);
    pen.lineTo(...to);
  }
  pen.stroke();
}
