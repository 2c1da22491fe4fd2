/** It has the sign of y, as in Python. */
function remainder(x, y) {
  const rest = x % y;
  return rest && rest < 0 !== y < 0 ? rest + y : rest;
}

/** The ops of the engine's scalar programs. Truth is 1 or 0, and each rounds as NumPy's does. */
const OPS = {
  less: (x, y) => +(x < y),
  less_equal: (x, y) => +(x <= y),
  greater: (x, y) => +(x > y),
  greater_equal: (x, y) => +(x >= y),
  equal: (x, y) => +(x === y),
  not_equal: (x, y) => +(x !== y),
  negative: (x) => -x,
  power: (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y),
  round: (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)),
  remainder,
  floor_divide: (x, y) => (y ? Math.round((x - remainder(x, y)) / y) : x / y),
  trunc_uint32: (x) => x >>> 0,
  multiply_uint32: (x, y) => Math.imul(x, y) >>> 0,
  xor_uint32: (x, y) => (x ^ y) >>> 0,
  maximum: Math.max,
  minimum: Math.min,
};

/** The commonest are written out in the loop, where they are several times quicker. */
const INLINE = ["add", "subtract", "multiply", "divide", "where"];

/** An op that is not above has its name in `Math`, where "arcsin" is "asin". */
function operation(name) {
  const found = OPS[name] ?? Math[name.replace(/^arc/, "a")];
  if (!found) throw new Error(`the page has no op called ${name}`);
  return found;
}

/** Runs a program from program.py. Write its arguments into the first of `slots`, and call `run`. */
export class Machine {
  constructor({ inputs, constants, ops, columns, guards, results }) {
    const length = columns[0].length;
    this.first = inputs + constants.length;
    this.slots = new Float64Array(this.first + length);
    this.slots.set(constants.map(Number), inputs);
    Object.assign(this, { guards, wanted: results });
    const names = [...new Set([...INLINE, ...ops])];
    this.functions = names.map((name) => (INLINE.includes(name) ? null : operation(name)));
    this.code = new Int32Array(4 * length);
    columns.forEach((changes, column) => {
      let total = 0;
      changes.forEach((change, n) => {
        total += change;
        this.code[4 * n + column] = column ? total : names.indexOf(ops[total]);
      });
    });
  }

  /** Returns whether the numbers went the way that the traced code did, at each of its branches. */
  run() {
    const { code, slots, functions } = this;
    for (let n = 0, result = this.first; n < code.length; n += 4, result++) {
      const op = code[n];
      const x = slots[code[n + 1]];
      const y = slots[code[n + 2]];
      if (op === 2) slots[result] = x * y;
      else if (op === 0) slots[result] = x + y;
      else if (op === 1) slots[result] = x - y;
      else if (op === 3) slots[result] = x / y;
      else if (op === 4) slots[result] = x !== 0 ? y : slots[code[n + 3]];
      else slots[result] = functions[op](x, y);
    }
    return this.guards.every((slot) => slots[slot] !== 0);
  }

  results(slots = this.wanted) {
    return slots.map((slot) => this.slots[slot]);
  }
}
