// Which part of the graph is on the screen, and the pointer and keys that move it.

const MOST_SCALE = 6;
const MARGIN = 36;
const MOVES = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

export class Camera {
  x = 0;
  y = 0;
  scale = 1;

  constructor(canvas, discs, onChange) {
    Object.assign(this, { canvas, discs, onChange });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 20 : 1) * (event.ctrlKey ? 5 : 1);
      this.zoom(Math.exp(-pixels / 450), event.offsetX, event.offsetY);
    }, { passive: false });
    canvas.addEventListener("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey || event.altKey) && this.press(event.key)) {
        event.preventDefault();
      }
    });
  }

  /** Whether the key means anything. */
  press(key) {
    if (MOVES[key]) this.move(...MOVES[key]);
    else if (key === "+" || key === "=") this.zoom(1.5);
    else if (key === "-") this.zoom(1 / 1.5);
    else if (key === "0") this.fit();
    else return false;
    return true;
  }

  move(right, down) {
    this.x += right;
    this.y += down;
    this.isFitted = false;
    this.onChange();
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const scale = Math.max(Math.min(this.scale * factor, MOST_SCALE), this.wholeScale / 2);
    const kept = 1 - scale / this.scale;
    this.scale = scale;
    this.move((x - this.x) * kept, (y - this.y) * kept);
  }

  fit(discs = this.discs) {
    const edge = (pick, axis, side) =>
      discs.map((disc) => disc[axis] + side * disc.radius).reduce((a, b) => pick(a, b));
    const [left, right] = [edge(Math.min, "x", -1), edge(Math.max, "x", 1)];
    const [top, bottom] = [edge(Math.min, "y", -1), edge(Math.max, "y", 1)];
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const margin = 2 * Math.min(MARGIN, width / 25);
    const fitting = Math.min((width - margin) / (right - left), (height - margin) / (bottom - top));
    this.scale = Math.min(fitting, MOST_SCALE * 0.7);
    this.x = (width - (left + right) * this.scale) / 2;
    this.y = (height - (top + bottom) * this.scale) / 2;
    this.isFitted = discs === this.discs;
    if (this.isFitted) this.wholeScale = this.scale;
    this.onChange();
  }
}
