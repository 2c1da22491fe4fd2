/** Pan and zoom. It moves the whole picture, and only when asked or when a step is out of sight. */
// biome-ignore lint/correctness/noUnusedVariables: page.py joins this file to player.js
class Camera {
  static SMALLEST_READABLE = 0.62;

  constructor(picture, world, [width, height]) {
    Object.assign(this, { picture, world, width, height });
    Object.assign(this, { x: 0, y: 0, scale: 1, dragged: false });
    picture.addEventListener("pointerdown", () => (this.dragged = false));
    picture.addEventListener("pointermove", (event) => this.drag(event));
    picture.addEventListener("wheel", (event) => this.wheel(event));
  }

  get view() {
    return { width: this.picture.clientWidth, height: this.picture.clientHeight };
  }

  get fittingScale() {
    return Math.min(this.view.width / this.width, this.view.height / this.height, 1.35);
  }

  move(x, y, scale, glide = false) {
    Object.assign(this, { x, y, scale });
    this.world.classList.toggle("gliding", glide);
    this.world.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  /** Put a point of the graph in the middle, but leave no gap at the graph's edges. */
  centre(x, y, scale, glide) {
    const offset = (point, size, room) =>
      size * scale <= room
        ? (room - size * scale) / 2
        : Math.min(0, Math.max(room - size * scale, room / 2 - point * scale));
    const { width, height } = this.view;
    this.move(offset(x, this.width, width), offset(y, this.height, height), scale, glide);
  }

  fit() {
    this.reading = null;
    this.centre(0, 0, this.fittingScale);
  }

  /** Show all of the graph, and be ready to close in if it is too large to read that way. */
  reset() {
    this.fit();
    this.reading = this.fittingScale < Camera.SMALLEST_READABLE ? 0.95 : null;
  }

  zoom(factor, x = this.view.width / 2, y = this.view.height / 2) {
    const scale = Math.min(4, Math.max(this.fittingScale / 2, this.scale * factor));
    const ratio = scale / this.scale;
    this.reading = null;
    this.move(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  /** Bring some elements into view. If they do not all fit, the first matters most. */
  follow(elements) {
    if (!elements.length) return;
    const scale = this.reading ?? this.scale;
    const boxes = elements.map((element) => element.getBBox());
    const span = (start, size, room) => {
      const low = Math.min(...boxes.map((box) => box[start]));
      const high = Math.max(...boxes.map((box) => box[start] + box[size]));
      const first = [boxes[0][start], boxes[0][start] + boxes[0][size]];
      return (high - low) * scale <= room ? [low, high] : first;
    };
    const { width, height } = this.view;
    const [left, right] = span("x", "width", width);
    const [top, bottom] = span("y", "height", height);
    const inSight =
      scale === this.scale &&
      this.x + left * scale >= 0 &&
      this.y + top * scale >= 0 &&
      this.x + right * scale <= width &&
      this.y + bottom * scale <= height;
    if (!inSight) this.centre((left + right) / 2, (top + bottom) / 2, scale, true);
  }

  drag(event) {
    const far = Math.hypot(event.movementX, event.movementY) > 1;
    if (event.buttons !== 1 || !(far || this.dragged)) return;
    this.dragged = true;
    this.picture.setPointerCapture(event.pointerId);
    this.move(this.x + event.movementX, this.y + event.movementY, this.scale);
  }

  /** A plain wheel must still scroll the page. A pinch arrives as Ctrl and the wheel. */
  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = this.picture.getBoundingClientRect();
    this.zoom(Math.exp(-event.deltaY / 300), event.clientX - left, event.clientY - top);
  }
}
