import { filler } from "../../live/scripts/holes.js";
import { Machine } from "../../live/scripts/machine.js";
import { group } from "../../player/scripts/elements.js";
import { layered, Pane } from "./canvases.js";

/** The picture from overview.py, with each neuron's response in its circle. */
export class NetworkView {
  constructor(holder, network, axes) {
    Object.assign(this, { holder, network, machine: new Machine(network.program) });
    this.fill = filler(network, this.machine.slots);
    this.panes = network.windows.map((place) => new Pane(place, axes === 2));
    const picture = layered(holder, network.size, this.panes);
    this.parts = network.parts.map((written) => ({ written, element: group(picture) }));
  }

  show(weights, { peaks, fields }) {
    const { machine } = this;
    machine.slots.set(weights);
    machine.slots.set(peaks, this.network.program.inputs - peaks.length);
    machine.run();
    for (const part of this.parts) {
      const markup = this.fill(part.written);
      if (markup !== part.markup) part.element.innerHTML = markup;
      part.markup = markup;
    }
    const style = getComputedStyle(this.holder);
    const inks = ["negative", "positive"].map((name) => style.getPropertyValue(`--${name}`));
    this.panes.forEach((pane, k) => {
      const field = fields[k];
      const top = field.reduce((most, x) => Math.max(most, Math.abs(x)), 1);
      if (pane.image) pane.map(inks, (n) => [+(field[n] > 0), Math.abs(field[n]) / top]);
      else pane.curves([inks[1]], [field], [-1.9 * top, 1.9 * top], 1.8);
    });
  }
}
