// Load the graph, and have the worker lay it out.
import { base, request } from "../page.js";

const BRIDGES_PER_GROUP = 2;

export async function loadGraph(aspect) {
  const { nodes, links } = await (await request(`${base}graph.json`)).json();
  const near = nodes.map(() => []);
  for (const [a, b] of links) {
    near[a].push(b);
    near[b].push(a);
  }
  const layout = await layOut({ near, aspect });
  const byRank = [...near.keys()].sort((a, b) => near[b].length - near[a].length);
  const hubs = new Set(layout.groups.filter((it) => !it.name).map((it) => it.pages[0]));
  return {
    nodes: nodes.map(([path, title, type]) => ({ path, title, type })),
    mostLinks: near[byRank[0]]?.length ?? 0,
    isHub: (page) => hubs.has(page),
    bridges: strongestTies(layout),
    links,
    near,
    byRank,
    ...layout,
  };
}

function layOut(question) {
  const worker = new Worker(new URL("layout.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => reject(new Error("The graph could not be laid out."));
    worker.postMessage(question);
  }).finally(() => worker.terminate());
}

function strongestTies({ groups, ties }) {
  const pairs = new Map();
  ties.forEach((row, from) => {
    const others = [...row.keys()].filter((to) => to !== from && row[to]);
    for (const to of others.sort((a, b) => row[b] - row[a]).slice(0, BRIDGES_PER_GROUP)) {
      pairs.set([from, to].sort().join(), { from: groups[from], to: groups[to], links: row[to] });
    }
  });
  const most = Math.max(...[...pairs.values()].map((pair) => pair.links));
  return [...pairs.values()].map((pair) => ({ ...pair, share: pair.links / most }));
}
