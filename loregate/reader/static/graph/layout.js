// A worker. Each group is a disc with its best-linked page in the middle, and discs that share
// many links lie close. Nothing is random, so a wiki looks the same each time.
import { findGroups } from "./groups.js";

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const SPACING = 14;
const RING = 8; // up to this many stand in one circle around the middle
const SWAP_BUDGET = 1_500_000;

onmessage = ({ data: { near, aspect } }) => {
  const groups = findGroups(near);
  const groupOf = new Int32Array(near.length);
  groups.forEach((group, number) => {
    group.pages.sort((a, b) => near[b].length - near[a].length);
    group.radius = SPACING * (Math.sqrt(group.pages.length) + 0.6);
    for (const page of group.pages) groupOf[page] = number;
  });
  const ties = groups.map(() => new Int32Array(groups.length));
  near.forEach((others, page) => others.forEach((other) => ties[groupOf[page]][groupOf[other]]++));
  placeDiscs(groups, ties, aspect);
  const [x, y] = placePages(groups, near, groupOf);
  postMessage({ groups, groupOf, ties, x, y });
};

/** Largest first, each disc takes the free place that is nearest to the middle and to its ties. */
function placeDiscs(groups, ties, aspect) {
  const gap = SPACING + Math.hypot(...groups.map((group) => group.radius)) * 0.045;
  groups.forEach((group, number) => {
    const placed = groups.slice(0, number);
    const total = placed.reduce((sum, _, other) => sum + ties[number][other], 0) || 1;
    let best = { x: 0, y: 0, cost: number ? Infinity : 0 };
    for (const beside of placed) {
      for (let angle = 0; angle < 2 * Math.PI; angle += Math.PI / 36) {
        const reach = beside.radius + group.radius + gap + 0.01;
        const [x, y] = [beside.x + reach * Math.cos(angle), beside.y + reach * Math.sin(angle)];
        let cost = 1.5 * Math.hypot(x / Math.sqrt(aspect), y * Math.sqrt(aspect));
        placed.forEach((other, at) => {
          const distance = Math.hypot(x - other.x, y - other.y);
          const overlaps = distance < other.radius + group.radius + gap;
          cost += overlaps ? Infinity : (distance * ties[number][at]) / total;
        });
        if (cost < best.cost) best = { x, y, cost };
      }
    }
    Object.assign(group, { x: best.x, y: best.y });
  });
}

/** Pages sit like a sunflower's seeds, so none overlap, and swap seats to shorten their links. */
function placePages(groups, near, groupOf) {
  const [x, y] = [new Float32Array(near.length), new Float32Array(near.length)];
  for (const group of groups) {
    group.pages.forEach((page, seat) => {
      const others = group.pages.length - 1;
      const distance = seat && SPACING * Math.sqrt((others > RING ? seat : others) + 0.5);
      const angle = others > RING ? seat * GOLDEN_ANGLE : 0.9 + (2 * Math.PI * seat) / (others || 1);
      x[page] = group.x + distance * Math.cos(angle);
      y[page] = group.y + distance * Math.sin(angle);
    });
  }
  const inside = near.map((others, page) =>
    others.filter((other) => groupOf[other] === groupOf[page]).slice(0, 16),
  );
  const strain = (page) => {
    let sum = 0;
    for (const other of inside[page]) sum += (x[page] - x[other]) ** 2 + (y[page] - y[other]) ** 2;
    return sum;
  };
  const swap = (a, b) => ([x[a], x[b], y[a], y[b]] = [x[b], x[a], y[b], y[a]]);
  const rounds = Math.min(SWAP_BUDGET / near.length, 300);
  for (const { pages } of groups) {
    const seats = pages.length - 1;
    for (let round = 1; round < rounds; round++) {
      for (let seat = 0; seat < seats; seat++) {
        const [a, b] = [pages[1 + seat], pages[1 + ((seat + round * 7919) % seats)]];
        const before = strain(a) + strain(b);
        swap(a, b);
        if (strain(a) + strain(b) >= before) swap(a, b);
      }
    }
  }
  return [x, y];
}
