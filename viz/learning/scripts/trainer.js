import { Machine } from "../../live/scripts/machine.js";

/** As in `nn.fit`: a loss this many times the first has diverged. */
const DIVERGED = 1e9;
/** A loss that is this many times the first one is pointed out. */
const RISEN = 2;
/** A loss that changes by less than this share of itself has stalled. */
const STALLED = 0.02;
const MOST_POINTS = 400;

function machines(programs) {
  return Object.fromEntries(Object.entries(programs).map(([size, x]) => [size, new Machine(x)]));
}

/** Feeds batches to the traced training step, and keeps the losses that come out. */
export class Trainer {
  constructor(data) {
    Object.assign(this, { data, rate: data.rate });
    this.learners = machines(data.steps);
    this.checkers = machines(data.checks);
    this.reset();
  }

  reset() {
    const { state, seed, rows } = this.data;
    this.state = Float64Array.from(state, Number);
    Object.assign(this, { seed, order: [...rows], next: 0, total: 0, steps: 0, epochs: 0 });
    /** Why it cannot go on: "diverged", "undefined" or "branched". */
    this.stopped = "";
    this.loss = this.firstLoss = this.meanLoss(rows, (batch) => this.learn(batch));
    this.validationLoss = this.validate();
    /** The losses after every `stride` epochs. The stride grows, so that the list stays short. */
    Object.assign(this, { history: [[this.loss, this.validationLoss]], stride: 1 });
  }

  get weights() {
    return this.state.subarray(0, this.data.weights);
  }

  get risen() {
    return this.firstLoss > 0 && this.loss > RISEN * this.firstLoss;
  }

  /** Whether the second half of the run so far has hardly lowered the loss. */
  get stalled() {
    const [halfway] = this.history[this.history.length >> 1];
    return Math.abs(halfway - this.loss) < STALLED * Math.abs(halfway);
  }

  /** The share of an epoch that one step is. */
  get stepShare() {
    return 1 / Math.ceil(this.order.length / this.data.batchSize);
  }

  /** Fisher and Yates's shuffle, with a xorshift generator, so that a reset repeats the run. */
  shuffle() {
    const { order } = this;
    for (let n = order.length - 1; n > 0; n--) {
      this.seed ^= this.seed << 13;
      this.seed ^= this.seed >>> 17;
      this.seed ^= this.seed << 5;
      const other = (this.seed >>> 0) % (n + 1);
      [order[n], order[other]] = [order[other], order[n]];
    }
  }

  /** Run a machine on some numbers, followed by the inputs and then the targets of some rows. */
  run(machine, numbers, rows) {
    let at = 0;
    const tables = [this.data.x, this.data.y].flatMap((table) => rows.map((row) => table[row]));
    for (const list of [...numbers, ...tables]) {
      machine.slots.set(list, at);
      at += list.length;
    }
    if (!machine.run()) this.stopped = "branched";
    return machine.results();
  }

  /** A batch's loss, and then the state that learning from it would give. */
  learn(batch) {
    return this.run(this.learners[batch.length], [this.state, [this.rate]], batch);
  }

  step() {
    if (this.stopped) return;
    const { order, data } = this;
    if (this.next === 0 && data.batchSize < order.length) this.shuffle();
    this.batch = order.slice(this.next, this.next + data.batchSize);
    const results = this.learn(this.batch);
    const [loss] = results;
    const huge = Math.abs(loss) > DIVERGED * Math.max(1, Math.abs(this.firstLoss));
    if (huge || !results.every(Number.isFinite)) {
      const grew = (huge && Number.isFinite(loss)) || this.risen;
      Object.assign(this, { stopped: grew ? "diverged" : "undefined", loss });
    }
    if (this.stopped) return;
    this.state.set(results.slice(1));
    this.steps++;
    this.next += this.batch.length;
    this.total += loss * this.batch.length;
    if (this.next === order.length) this.endEpoch();
  }

  endEpoch() {
    this.loss = this.total / this.order.length;
    this.next = this.total = 0;
    this.validationLoss = this.validate();
    if (++this.epochs % this.stride === 0) this.history.push([this.loss, this.validationLoss]);
    if (this.history.length > MOST_POINTS) {
      this.history = this.history.filter((_, n) => n % 2 === 0);
      this.stride *= 2;
    }
  }

  validate() {
    const check = (batch) => this.run(this.checkers[batch.length], [this.weights], batch);
    return this.meanLoss(this.data.heldOut, check);
  }

  /** Over the batches of some rows, where `run(batch)` begins with the loss. NaN for no rows. */
  meanLoss(rows, run) {
    let total = 0;
    for (let n = 0; n < rows.length; n += this.data.batchSize) {
      const batch = rows.slice(n, n + this.data.batchSize);
      total += run(batch)[0] * batch.length;
    }
    return total / rows.length;
  }
}
