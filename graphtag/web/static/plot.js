// Points in the unit square on a canvas that pans and zooms. It stays quick with 100,000 of them.

const [MARGIN, REACH, MAX_ZOOM, ROUND_BELOW] = [24, 14, 200, 5000];

export class Plot {
  layers = []; // {colour, rows, faint}, painted in order
  selected = -1;
  #view = { zoom: 1, x: 0.5, y: 0.5 };
  #frame = 0;
  #sizes = new ResizeObserver(() => this.redraw());

  constructor() {
    Object.assign(this, { canvas: null, x: [], y: [], width: 0, height: 0 });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  attach(canvas) {
    if (canvas && canvas !== this.canvas) {
      this.#sizes.disconnect();
      this.#sizes.observe(canvas);
    }
    this.canvas = canvas;
    this.redraw();
  }

  /** The pixels that the unit square spans, across and down. */
  get #span() {
    return [this.width, this.height].map((size) => (size - 2 * MARGIN) * this.#view.zoom);
  }

  #projection() {
    const [[across, down], { x, y }] = [this.#span, this.#view];
    return [(row) => this.width / 2 + (this.x[row] - x) * across, (row) => this.height / 2 + (this.y[row] - y) * down];
  }

  place(row) {
    return this.#projection().map((axis) => axis(row));
  }

  /** The row with the least `cost(right, down)` of its offset in pixels from a place; -1 if none is finite. */
  #best([fromX, fromY], cost) {
    const [left, top] = this.#projection();
    let [best, least] = [-1, Infinity];
    for (let row = 0; row < this.x.length; row += 1) {
      const value = cost(left(row) - fromX, top(row) - fromY);
      if (value < least) [best, least] = [row, value];
    }
    return best;
  }

  at(place) {
    return this.#best(place, (x, y) => (x * x + y * y < REACH * REACH ? x * x + y * y : Infinity));
  }

  /** The next point from the selected one in a direction, far enough away to be seen as a step. */
  toward(right, down) {
    if (this.selected < 0) return this.#best([this.width / 2, this.height / 2], Math.hypot);
    return this.#best(this.place(this.selected), (x, y) => {
      const ahead = x * right + y * down;
      return ahead > (this.x.length > ROUND_BELOW ? 8 : 0) ? ahead + 2 * Math.abs(x * down + y * right) : Infinity;
    });
  }

  select(row) {
    this.selected = row;
    const [left, top] = this.place(row);
    if (left < 0 || top < 0 || left > this.width || top > this.height) this.pan(this.width / 2 - left, this.height / 2 - top);
    this.redraw();
  }

  pan(right, down) {
    const [[across, high], view] = [this.#span, this.#view];
    const within = (value) => Math.max(0.5 / view.zoom, Math.min(value, 1 - 0.5 / view.zoom));
    Object.assign(view, { x: within(view.x - right / across), y: within(view.y - down / high) });
    this.redraw();
  }

  zoom(factor, [left, top] = this.selected < 0 ? [this.width / 2, this.height / 2] : this.place(this.selected)) {
    const zoom = Math.max(1, Math.min(this.#view.zoom * factor, MAX_ZOOM));
    const shift = 1 - zoom / this.#view.zoom;
    this.#view.zoom = zoom;
    this.pan((left - this.width / 2) * shift, (top - this.height / 2) * shift);
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const { canvas } = this;
    this.#frame = 0;
    if (!canvas?.isConnected) return;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    const [pen, style, [left, top]] = [canvas.getContext("2d"), getComputedStyle(canvas), this.#projection()];
    const inView = this.x.length / this.#view.zoom ** 2;
    const radius = Math.max(0.8, Math.min(0.2 * Math.sqrt((this.width * this.height) / inView), 7));
    const circle = (row, size) => (pen.beginPath(), pen.arc(left(row), top(row), size, 0, 2 * Math.PI));
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const { colour, rows, faint } of this.layers) {
      pen.strokeStyle = style.getPropertyValue(colour);
      pen.fillStyle = pen.strokeStyle + (faint ? "55" : "ee"); // It reads back as #rrggbb.
      for (const row of rows) {
        const [x, y] = [left(row), top(row)];
        if (x < -radius || y < -radius || x > this.width + radius || y > this.height + radius) continue;
        if (inView > ROUND_BELOW) pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
        else {
          circle(row, radius);
          pen.fill();
          if (faint) pen.stroke();
        }
      }
    }
    if (this.selected >= 0) {
      Object.assign(pen, { strokeStyle: style.color, globalAlpha: 1, lineWidth: 2 });
      circle(this.selected, radius + 4);
      pen.stroke();
    }
    canvas.dataset.drawn = this.layers.reduce((sum, layer) => sum + layer.rows.length, 0);
  }
}
