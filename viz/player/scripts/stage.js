import { Camera } from "./camera.js";
import { group } from "./elements.js";

/** The last of a list of `[step, ...]` records that has begun by step `at`. */
function current(records, at) {
  return records.findLast(([from]) => from <= at);
}

/** The picture. Each of its parts has a look for each step that changes it. */
export class Stage {
  /** `fill` puts the present numbers into whatever Python has written. */
  constructor(ui, film, fill) {
    Object.assign(this, { ui, fill, parts: film.parts, at: 0, cell: null });
    for (const [key, part] of Object.entries(this.parts)) {
      part.halo = group(ui.glows, part.glow);
      part.target = group(ui.targets, part.glow); // a thin line needs something wider to hit
      part.element = group(ui.parts);
      part.element.dataset.key = part.target.dataset.key = key;
      if (!part.name) continue;
      part.element.dataset.name = part.name;
      part.element.setAttribute("tabindex", "0");
      part.element.setAttribute("role", "button");
      part.element.setAttribute("aria-label", part.name);
    }
    const [width, height] = film.size;
    ui.stage.style.setProperty("--width", width);
    ui.stage.style.setProperty("--height", height);
    this.camera = new Camera(ui.picture, ui.world);
  }

  /** Paint the picture as it is after step `at`. With `alone`, all but the lit parts fade. */
  show(at, lit, alone) {
    this.at = at;
    for (const [key, part] of Object.entries(this.parts)) {
      const markup = this.fill(current(part.looks, at)[1]);
      if (markup !== part.markup) part.element.innerHTML = markup;
      part.markup = markup;
      part.halo.classList.toggle("lit", lit.has(key));
      part.element.classList.toggle("dim", alone && !lit.has(key));
    }
    this.hideTip();
  }

  /** Cards and labels hold the numbers, so they come before the whole length of any line. */
  follow(keys, glide) {
    const halos = keys.map((key) => this.parts[key].halo);
    const labels = halos.map((halo) => halo.querySelector("rect") ?? halo);
    this.camera.follow([...labels, ...halos], glide);
  }

  keyOf(element) {
    return element.closest("[data-key]")?.dataset.key;
  }

  /** Give the detail of what a pointer is on: an entry of a gradient, or else the whole part. */
  pointAt(event) {
    const part = event && this.parts[this.keyOf(event.target)];
    if (!part) return this.hideTip();
    const toPicture = this.ui.world.getScreenCTM().inverse();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPicture);
    const cell = this.cellsOf(part).find(
      ({ place: [x, y, width, height] }) =>
        at.x >= x && at.x <= x + width && at.y >= y && at.y <= y + height,
    );
    this.showTip(part, cell);
  }

  /** Move on by some entries of a part's gradient, for those who have no pointer. */
  nextCell(key, by) {
    const cells = this.cellsOf(this.parts[key]);
    if (!cells.length) return false;
    const from = cells.includes(this.cell) ? cells.indexOf(this.cell) : Math.min(0, -by);
    this.showTip(this.parts[key], cells.at((from + by) % cells.length));
  }

  cellsOf(part) {
    return (part.cells ?? []).filter((cell) => current(cell.sums, this.at)?.[1]);
  }

  showTip(part, cell) {
    const { tip, outline } = this.ui;
    this.cell = cell;
    const text = cell ? current(cell.sums, this.at)[1] : current(part.looks, this.at)[2];
    tip.textContent = this.fill(text);
    tip.hidden = !tip.textContent;
    const [x, y, width, height] = cell?.place ?? [];
    outline.innerHTML = cell ? `<path d="M${x},${y}h${width}v${height}h${-width}z"/>` : "";
    this.tipped = part.halo.querySelector("rect") ?? part.halo;
    this.placeTip();
  }

  /** Beside its part where there is room, or else above or below it. */
  placeTip() {
    const { tip, stage } = this.ui;
    if (tip.hidden) return;
    const room = stage.getBoundingClientRect();
    const { left, right, top, bottom } = this.tipped.getBoundingClientRect();
    const { width, height } = tip.getBoundingClientRect();
    const beside = [right + 4, left - 4 - width].find(
      (x) => x >= room.left && x + width <= room.right,
    );
    const clear = room.bottom - bottom > top - room.top ? bottom + 4 : top - 4 - height;
    const [x, y] = beside === undefined ? [left, clear] : [beside, top];
    tip.style.left = `${Math.max(0, Math.min(x - room.left, room.width - width))}px`;
    tip.style.top = `${Math.max(0, Math.min(y - room.top, room.height - height))}px`;
  }

  hideTip() {
    this.cell = null;
    this.ui.tip.hidden = true;
    this.ui.outline.replaceChildren();
  }
}
