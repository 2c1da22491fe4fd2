import { livePlayer } from "../../live/scripts/bench.js";
import { number, worded } from "../../live/scripts/holes.js";
import { build, span } from "../../player/scripts/elements.js";
import { toggleFullScreen } from "../../player/scripts/mounting.js";
import { ChartView } from "./chart.js";
import { Clock } from "./clock.js";
import { showLosses } from "./losses.js";
import { NetworkView } from "./network.js";
import { Responses } from "./responses.js";
import { Trainer } from "./trainer.js";

/** The slider reaches this many powers of ten below and above the optimiser's own rate. */
const RATES = [-3, 4];
/** After this many epochs with examples still wrong, a missing hidden layer is pointed out. */
const PATIENCE = 100;
/** Below this accuracy, a loss that has stopped falling is pointed out. */
const POOR_ACCURACY = 0.8;
/** A network that is wider than this has a row to itself. */
const WIDEST_BESIDE = 470;

/** The page from contents.py: its controls, and what they start. */
export class Playground {
  constructor(frame, data) {
    const ui = build(frame, data.template);
    const { training, network, chart, words } = data;
    const trainer = new Trainer(training);
    Object.assign(this, { frame, data, ui, trainer, responses: new Responses(data), player: null });
    const show = () => this.show();
    this.clock = new Clock(ui.playground, trainer, { speed: () => +ui.speed.value, show });
    this.network = network && new NetworkView(ui.network, network, data.axes);
    this.chart = chart.kind && new ChartView(ui.chart, ui.chartKey, chart, (row) => this.pick(row));
    ui.networkPanel.hidden = ui.picker.hidden = !network;
    ui.chartPanel.hidden = ui.pickHint.hidden = !chart.kind;
    ui.panels.classList.toggle("wide", network?.size[0] > WIDEST_BESIDE);
    ui.accuracy.hidden = chart.kind !== "regions";
    ui.heldOut.hidden = !training.heldOut.length;
    if (chart.kind === "regions") ui.chartKey.append(span("", words.pale));
    const heldOut = chart.kind === "surface" ? words.square : words.hollow;
    if (training.heldOut.length) ui.chartKey.append(span("", heldOut));
    ui.networkNote.textContent = network?.windows.length ? words.windows : "";
    ui.rateName.textContent = data.rateName;
    Object.assign(ui.rate, { min: RATES[0], max: RATES[1], value: 0 });
    ui.example.max = training.x.length - 1;
    frame.addEventListener("themechange", show);
    this.listen();
    this.show();
  }

  listen() {
    const { ui, clock, trainer } = this;
    const then = (action, running) => () => {
      action();
      clock.set(running());
      this.show();
    };
    const nothing = () => {};
    const train = then(nothing, () => !clock.running);
    const step = then(
      () => trainer.step(),
      () => false,
    );
    const restart = then(
      () => trainer.reset(),
      () => false,
    );
    const inspect = () => ui.picker.hidden || this.inspect(ui.inspector.hidden);
    for (const [id, action] of Object.entries({ train, step, restart, inspect, leave: inspect })) {
      ui[id].onclick = action;
    }
    ui.rate.oninput = () => {
      const first = this.data.training.rate;
      const power = ui.rate.valueAsNumber;
      trainer.rate = power ? Number(((first || 0.01) * 10 ** power).toPrecision(2)) : first;
      if (!clock.running) this.show();
    };
    ui.example.oninput = () => ui.example.checkValidity() && this.pick(this.row);
    ui.example.onkeydown = ({ key, shiftKey }) => {
      if (key === "Enter" && !shiftKey) setTimeout(inspect); // later, or the key would press Next
    };
    const f = () => toggleFullScreen(this.frame);
    this.own = { " ": train, ArrowRight: step, PageDown: step, r: restart, b: inspect, f };
  }

  get keys() {
    return this.ui.inspector.hidden ? this.own : { ...this.player.keys, b: this.own.b };
  }

  get row() {
    const { valueAsNumber, max } = this.ui.example;
    return Math.max(0, Math.min(+max, Math.round(valueAsNumber) || 0));
  }

  pick(row) {
    if (!this.network) return;
    this.ui.example.value = row;
    if (this.chart) this.chart.mark(row);
    this.clock.set(false);
    this.show();
  }

  /** Swap between the training and the player, which gets the chosen row and the present weights. */
  inspect(on) {
    const { ui, data, trainer, row } = this;
    this.pick(row);
    [ui.playground.hidden, ui.inspector.hidden] = [on, !on];
    this.player ??= livePlayer(this.frame, ui.holder, data.example);
    this.player.ui.bars.prepend(ui.heading);
    this.player.pause();
    (on ? this.player.ui.next : ui.inspect).focus();
    if (!on) return;
    ui.inspected.textContent = worded(data.words.inspected, { row, steps: trainer.steps });
    this.player.go(0);
    const { x, y } = data.training;
    this.player.bench.startFrom([...trainer.weights, ...x[row], ...y[row]]);
  }

  /** What has gone wrong, if anything has. */
  trouble() {
    const { trainer, data, responses } = this;
    const { loss, firstLoss, stopped, steps } = trainer;
    if (stopped) return worded(data.words[stopped], { steps, loss: number(loss, 3) });
    if (trainer.risen) {
      return worded(data.words.rising, { times: number(loss / firstLoss, 2) });
    }
    const count = responses.peaks.filter((peak, k) => peak === 0 && data.network.relus[k]).length;
    if (count) return worded(count > 1 ? data.words.dead : data.words.oneDead, { count });
    if (!(trainer.epochs >= PATIENCE && responses.accuracy < 1)) return "";
    if (data.straight) return data.words.straight;
    return trainer.stalled && responses.accuracy < POOR_ACCURACY ? data.words.stalled : "";
  }

  show() {
    const { ui, trainer, responses, data } = this;
    responses.update(trainer.weights);
    if (this.network) this.network.show(trainer.weights, responses);
    if (this.chart) this.chart.show(responses.outputs);
    showLosses(ui, trainer, data.words);
    const percent = Math.floor(100 * responses.accuracy + 1e-9);
    ui.accuracy.textContent = worded(data.words.accuracy, { percent });
    ui.train.textContent = this.clock.running ? "Pause" : "Train";
    ui.train.ariaDisabled = ui.step.ariaDisabled = Boolean(trainer.stopped);
    ui.rateValue.textContent = ui.rate.ariaValueText = number(trainer.rate);
    const trouble = this.trouble();
    const notice = trouble || data.words[this.network ? "ready" : "noNetwork"];
    if (notice !== ui.notice.textContent) ui.notice.textContent = notice;
    ui.notice.classList.toggle("trouble", Boolean(trouble));
  }
}
