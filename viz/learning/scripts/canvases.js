import { SIDE } from "./responses.js";

/** How many pixels a canvas of curves has to a point of the picture. */
const SHARPNESS = 3;

/** Make `holder` a picture of some size, and return the SVG that lies on top of its canvases. */
export function layered(holder, [width, height], canvases) {
  holder.style.setProperty("--width", width);
  holder.style.setProperty("--height", height);
  holder.innerHTML = `<svg viewBox="0 0 ${width} ${height}"></svg>`;
  for (const { canvas, place } of canvases) {
    ["left", "top", "width", "height"].forEach((side, n) => {
      canvas.style[side] = `${(100 * place[n]) / (n % 2 ? height : width)}%`;
    });
    holder.prepend(canvas);
  }
  return holder.lastChild;
}

function channels(colour) {
  return [1, 3, 5].map((n) => Number.parseInt(colour.slice(n, n + 2), 16));
}

/** A canvas for a rectangle of a picture. It shows a map for two inputs, and curves for one. */
export class Pane {
  constructor(place, isMap) {
    Object.assign(this, { place, canvas: document.createElement("canvas") });
    const [width, height] = isMap ? [SIDE, SIDE] : place.slice(2).map((x) => SHARPNESS * x);
    Object.assign(this.canvas, { width, height });
    this.context = this.canvas.getContext("2d");
    this.image = isMap ? this.context.createImageData(SIDE, SIDE) : null;
  }

  /** `shade(n)` gives the number of a colour for point `n` of the grid, and its depth up to 1. */
  map(colours, shade) {
    const [inks, pixels] = [colours.map(channels), this.image.data];
    for (let n = 0; n < SIDE * SIDE; n++) {
      const [colour, depth] = shade(n);
      for (let k = 0; k < 3; k++) pixels[4 * n + k] = inks[colour][k];
      pixels[4 * n + 3] = 255 * depth;
    }
    this.context.putImageData(this.image, 0, 0);
  }

  curves(colours, fields, [low, high], thickness) {
    const { context, canvas } = this;
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.lineWidth = SHARPNESS * thickness;
    context.lineJoin = "round";
    fields.forEach((field, k) => {
      context.beginPath();
      field.forEach((y, n) => {
        const up = Math.max(-1, Math.min(2, (y - low) / (high - low)));
        context.lineTo((canvas.width * (n + 0.5)) / field.length, canvas.height * (1 - up));
      });
      context.strokeStyle = colours[k];
      context.stroke();
    });
  }
}
