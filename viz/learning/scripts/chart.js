import { group, span } from "../../player/scripts/elements.js";
import { layered, Pane } from "./canvases.js";

/** The chart from chart.py, with the model's regions or curves under the data. */
export class ChartView {
  /** `pick(row)` is called for the row whose point is nearest to a click. */
  constructor(holder, key, chart, pick) {
    Object.assign(this, { chart, pane: new Pane(chart.area, chart.kind !== "curve") });
    const picture = layered(holder, chart.size, [this.pane]);
    group(picture, chart.markup);
    this.rings = group(picture);
    chart.names.forEach((name, n) => {
      key
        .appendChild(span(this.pane.image ? "entry dot" : "entry", name))
        .style.setProperty("--colour", chart.colours[n]);
    });
    picture.onclick = ({ clientX, clientY }) => {
      const at = new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
      const distance = ([x, y]) => Math.hypot(x - at.x, y - at.y);
      pick(chart.points.reduce((best, x) => (distance(x) < distance(best) ? x : best))[3]);
    };
  }

  mark(row) {
    const points = this.chart.points.filter((point) => point[3] === row);
    const rings = points.map(([x, y]) => `<circle class="ring" cx="${x}" cy="${y}" r="9"/>`);
    this.rings.innerHTML = rings.join("");
  }

  /** A region has its class's colour, which fades towards the border with the next class. */
  show(outputs) {
    const { chart, pane } = this;
    if (!pane.image) return pane.curves(chart.colours, outputs, chart.up, 2.5);
    pane.map(chart.colours, (n) => {
      let [best, second] = [0, 0];
      for (let k = 1; k < outputs.length; k++) {
        second = Math.max(second, Math.min(outputs[k][n], outputs[best][n]));
        if (outputs[k][n] > outputs[best][n]) best = k;
      }
      const lead = outputs[best][n] - second;
      return [best, chart.kind === "surface" ? 0.8 * lead : 0.4 * Math.sqrt(lead)];
    });
  }
}
