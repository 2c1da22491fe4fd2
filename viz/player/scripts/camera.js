/** The size of text, in pixels, at which a picture is shown at its natural size. */
const NATURAL_TEXT = 14;
/** How much of a picture's empty margin may be cut off to make it fit. */
const SPARE_MARGIN = 16;
const LARGEST_FIT = 1.5;
const CLEARANCE = 12;

/** Pan and zoom. It moves the whole picture, and only when asked or when a step is out of sight. */
export class Camera {
  constructor(picture, world, [width, height]) {
    Object.assign(this, { picture, world, width, height, x: 0, y: 0, scale: 1, zoomed: false });
  }

  get view() {
    const { clientWidth, clientHeight } = this.picture.parentElement;
    return { width: clientWidth, height: clientHeight };
  }

  /** The picture's text keeps in step with the player's own, which grows on a large screen. */
  get readableScale() {
    return Number.parseFloat(getComputedStyle(this.picture).fontSize) / NATURAL_TEXT;
  }

  get fittingScale() {
    const { width, height } = this.view;
    const across = width / (this.width - 2 * SPARE_MARGIN);
    const down = height / (this.height - 2 * SPARE_MARGIN);
    return Math.min(across, down, LARGEST_FIT * this.readableScale);
  }

  /** Move, but never so far that the picture is lost. */
  move(x, y, scale, glide = false) {
    const { width, height } = this.view;
    const kept = (at, size, room) => Math.min(room * 0.75, Math.max(room / 4 - size * scale, at));
    this.x = kept(x, this.width, width);
    this.y = kept(y, this.height, height);
    this.scale = scale;
    this.world.classList.toggle("gliding", glide);
    this.world.style.transform = `translate(${this.x}px, ${this.y}px) scale(${scale})`;
    // A finger scrolls the page, unless there is more of the picture above or below.
    this.picture.classList.toggle("tall", this.overflows(this.height, height, scale));
  }

  overflows(size, room, scale) {
    return (size - 2 * SPARE_MARGIN) * scale > room + 0.5;
  }

  /** Put a point of the picture in the middle, but leave no gap at the picture's edges. */
  centre(x, y, scale, glide) {
    const offset = (point, size, room) =>
      this.overflows(size, room, scale)
        ? Math.min(0, Math.max(room - size * scale, room / 2 - point * scale))
        : (room - size * scale) / 2;
    const { width, height } = this.view;
    this.move(offset(x, this.width, width), offset(y, this.height, height), scale, glide);
  }

  fit() {
    this.zoomed = true;
    this.centre(0, 0, this.fittingScale);
  }

  /** Show all of the picture if it can be read that way, and else as much as can be read. */
  reset() {
    if (!this.zoomed) this.centre(0, 0, Math.max(this.fittingScale, this.readableScale));
  }

  pan(x, y) {
    this.move(this.x + x, this.y + y, this.scale);
  }

  zoom(factor, x = this.view.width / 2, y = this.view.height / 2) {
    const largest = 4 * this.readableScale;
    const scale = Math.min(largest, Math.max(this.fittingScale / 2, this.scale * factor));
    const ratio = scale / this.scale;
    this.zoomed = true;
    this.move(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  /** Bring elements into view: the first for certain, and each of the others if there is room. */
  follow(elements, glide = true) {
    if (!elements.length) return;
    const boxes = elements.map((element) => element.getBBox());
    const { scale, view } = this;
    const span = (start, size) => {
      let [low, high] = [boxes[0][start], boxes[0][start] + boxes[0][size]];
      for (const box of boxes) {
        const wider = [Math.min(low, box[start]), Math.max(high, box[start] + box[size])];
        if ((wider[1] - wider[0]) * scale <= view[size] - CLEARANCE) [low, high] = wider;
      }
      const seen = this[start] + low * scale >= 0 && this[start] + high * scale <= view[size];
      return { middle: (low + high) / 2, seen };
    };
    const [across, down] = [span("x", "width"), span("y", "height")];
    if (!across.seen || !down.seen) this.centre(across.middle, down.middle, scale, glide);
  }
}
