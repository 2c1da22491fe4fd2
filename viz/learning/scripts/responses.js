import { Machine } from "../../live/scripts/machine.js";

/** The points along each side of the grid for two inputs, and along the line for one. */
export const SIDE = 56;
const LINE = 160;

/** What each neuron, and the model as a whole, outputs over a range of inputs. */
export class Responses {
  constructor({ responses, axes, chart, training, network }) {
    Object.assign(this, { training, machine: new Machine(responses), slots: responses.results });
    /** Each row's class, where the chart has regions. */
    this.classes = chart.kind === "regions" ? chart.points.map((point) => point[2]) : null;
    this.neurons = network?.relus.length ?? 0;
    const along = ([low, high], n, count) => low + ((high - low) * (n + 0.5)) / count;
    const length = { 1: LINE, 2: SIDE * SIDE }[axes] ?? 0;
    this.grid = Array.from({ length }, (_, n) =>
      axes === 1
        ? [along(chart.across, n, LINE)]
        : [
            along(chart.across, n % SIDE, SIDE),
            along(chart.up, SIDE - 1 - Math.floor(n / SIDE), SIDE),
          ],
    );
    /** For each neuron and then each of the chart's outputs, its number at each point of the grid. */
    this.fields = this.slots.map(() => new Float64Array(length));
    /** The size of each neuron's largest output over the training rows. */
    this.peaks = new Float64Array(this.neurons);
  }

  update(weights) {
    const { machine, training, slots, fields, peaks } = this;
    machine.slots.set([...weights, ...training.x[0], ...training.y[0]]);
    const visit = (x, each) => {
      for (let k = 0; k < x.length; k++) machine.slots[weights.length + k] = x[k];
      machine.run();
      for (let k = 0; k < slots.length; k++) each(k, machine.slots[slots[k]]);
    };
    this.grid.forEach((x, n) => {
      visit(x, (k, output) => (fields[k][n] = output));
    });
    peaks.fill(0);
    let right = 0;
    for (const row of this.neurons || this.classes ? training.rows : []) {
      let [best, highest] = [-1, -Infinity];
      visit(training.x[row], (k, output) => {
        if (k < peaks.length) peaks[k] = Math.max(peaks[k], Math.abs(output));
        else if (output > highest) [best, highest] = [k - peaks.length, output];
      });
      right += best === this.classes?.[row];
    }
    /** The share of the training rows that lie in their own class's region. */
    this.accuracy = this.classes ? right / training.rows.length : Number.NaN;
  }

  get outputs() {
    return this.fields.slice(this.neurons);
  }
}
