// Names on the graph, the most linked first. One is drawn only where it covers no other.

const MOST_LABELS = 150;
const MOST_TRIED = 500;
const WIDEST = 190;
const LINE = 17;

export function drawLabels(scene) {
  const { graph, scale, place, at, radius, seen, lit, centre } = scene;
  const labels = new Labels(scene);
  if (centre !== null) labels.under(centre, { isBold: true, widest: 2 * WIDEST });
  for (const group of lit ? [] : graph.groups) {
    const words = group.name ?? graph.nodes[group.pages[0]].title;
    const style = { isBold: true, widest: Math.min(2.5 * group.radius * scale + 16, WIDEST) };
    if (style.widest < 56) continue;
    if (scale < 0.75) labels.add(words, ...place(group.x, group.y), style);
    else if (group.name) labels.add(words, ...place(group.x, group.y - group.radius), style);
    else labels.under(group.pages[0], style);
  }
  const named = lit ? seen.filter((page) => lit.has(page)) : scale > 1.1 ? seen : [];
  const dots = named.slice(0, 4 * MOST_TRIED).map((page) => [...at(page), radius(page)]);
  // Past the first few, a name may not hide a dot either, or it would seem to be that dot's.
  const favoured = Math.min(3 * scale ** 2, 24);
  named.slice(0, MOST_TRIED).forEach((page, rank) => {
    const isNamed = page === centre || (!lit && graph.isHub(page));
    if (isNamed || labels.taken.length >= MOST_LABELS) return;
    const widths = [WIDEST, WIDEST / 2];
    if (!widths.some((widest) => labels.under(page, { widest, dots })) && rank < favoured) {
      labels.under(page, { widest: WIDEST / 1.5 });
    }
  });
}

class Labels {
  taken = [];

  constructor(scene) {
    this.scene = scene;
    const { pen, ink, paper } = scene;
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    Object.assign(pen, { fillStyle: ink, strokeStyle: paper, lineWidth: 4 });
  }

  under(page, style) {
    const { graph, at, radius } = this.scene;
    const [x, y] = at(page);
    return this.add(graph.nodes[page].title, x, y + radius(page) + 9, style);
  }

  /** Whether there was room. */
  add(words, middle, y, { isBold, widest, dots = [] }) {
    const { pen, font, width, height } = this.scene;
    if (middle < 0 || middle > width || y < 0 || y > height) return false;
    pen.font = `${isBold ? "600 12.5px" : "11.5px"} ${font}`;
    const whole = pen.measureText(words).width;
    const letters = [...words];
    const kept = letters.slice(0, (letters.length * widest) / whole - 1).join("").trimEnd();
    const half = Math.min(whole, widest) / 2 + 3;
    const x = Math.min(Math.max(middle, half), width - half);
    const touches = (otherX, otherY, across, down) =>
      Math.abs(otherX - x) < half + across && Math.abs(otherY - y) < down;
    if (this.taken.some((it) => touches(it.x, it.y, it.half, LINE))) return false;
    if (dots.some(([dotX, dotY, size]) => touches(dotX, dotY, size, size + 6))) return false;
    this.taken.push({ x, y, half });
    const text = whole > widest ? `${kept}…` : words;
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
    return true;
  }
}
