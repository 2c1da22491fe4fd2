/** The size of text, in pixels, at which a picture is shown at its natural size. */
const NATURAL_TEXT = 14;
/** At this scale a picture's smallest numbers, of 11 points, are 14 pixels high. */
const LEAST_ON_A_SLIDE = 14 / 11;
const LARGEST_FIT = 1.5;
/** The pixels that are kept clear at the stage's edges. */
const EDGE = 6;

/** Pan and zoom. It moves the whole picture, and only when asked or when a step is out of sight. */
export class Camera {
  constructor(picture, world) {
    Object.assign(this, { picture, world, x: 0, y: 0, scale: 1, zoomed: false });
    /** What the picture covers, without its margins. It is known once the picture is on show. */
    this.bounds = { x: 0, y: 0, width: 1, height: 1 };
  }

  get view() {
    const { clientWidth, clientHeight } = this.picture.parentElement;
    return { width: clientWidth, height: clientHeight };
  }

  /** The picture's text has the same scale as the player's own, which grows on a large screen. */
  get readableScale() {
    return Number.parseFloat(getComputedStyle(this.picture).fontSize) / NATURAL_TEXT;
  }

  get fittingScale() {
    const { view, bounds } = this;
    const scales = ["width", "height"].map((side) => (view[side] - EDGE) / bounds[side]);
    return Math.min(...scales, LARGEST_FIT * this.readableScale);
  }

  get showsAll() {
    return this.scale <= this.fittingScale;
  }

  /** Move, but never so far that the picture is lost. */
  move(x, y, scale, glide = false) {
    const { view, bounds } = this;
    const kept = (at, start, size) => {
      const [first, last] = [bounds[start] * scale, (bounds[start] + bounds[size]) * scale];
      return Math.min(0.75 * view[size] - first, Math.max(0.25 * view[size] - last, at));
    };
    Object.assign(this, { x: kept(x, "x", "width"), y: kept(y, "y", "height"), scale });
    this.world.classList.toggle("gliding", glide);
    this.world.style.transform = `translate(${this.x}px, ${this.y}px) scale(${scale})`;
    // A finger scrolls the page, unless there is more of the picture above or below.
    this.picture.classList.toggle("tall", bounds.height * scale > view.height);
  }

  /** Put a point of the picture in the middle, but leave no gap at the picture's edges. */
  centre(x, y, scale, glide) {
    const { view, bounds } = this;
    const offset = (point, start, size) => {
      const [spare, flush] = [view[size] - bounds[size] * scale, -bounds[start] * scale];
      if (spare >= 0) return flush + spare / 2;
      return Math.min(flush + EDGE, Math.max(flush + spare - EDGE, view[size] / 2 - point * scale));
    };
    this.move(offset(x, "x", "width"), offset(y, "y", "height"), scale, glide);
  }

  fit() {
    this.zoomed = true;
    this.centre(0, 0, this.fittingScale);
  }

  /** Show all of the picture if it can be read that way, and else as much as can be read. */
  reset() {
    this.bounds = this.world.getBBox();
    const { fittingScale, readableScale } = this;
    const whole = fittingScale >= Math.min(readableScale, LEAST_ON_A_SLIDE);
    if (!this.zoomed) this.centre(0, 0, whole ? fittingScale : readableScale);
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
        if ((wider[1] - wider[0]) * scale <= view[size] - 2 * EDGE) [low, high] = wider;
      }
      const seen = this[start] + low * scale >= 0 && this[start] + high * scale <= view[size];
      return { middle: (low + high) / 2, seen };
    };
    const [across, down] = [span("x", "width"), span("y", "height")];
    if (!across.seen || !down.seen) this.centre(across.middle, down.middle, scale, glide);
  }
}
