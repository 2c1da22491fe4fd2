const FIRST_HOLE = 0x100000;
const HOLE = /[\u{100000}-\u{10fffd}]/gu;

/** Round to some significant digits. An exact tie goes to the even digit, as in Python. */
function rounded(x, digits) {
  const exact = Math.abs(x).toExponential(60);
  const tie = new RegExp(`^[\\d.]{${digits}}[02468]50*e`).test(exact);
  return Number((tie ? x * (1 - 1e-14) : x).toPrecision(digits));
}

/** A number as `notation.number` writes it. */
export function number(x, digits = 4) {
  if (!Number.isFinite(x)) return Number.isNaN(x) ? "NaN" : x > 0 ? "∞" : "−∞";
  const size = Math.abs(x);
  const whole = size >= 10 ** digits && size < 10 ** (digits + 3);
  const near = rounded(x, whole ? String(Math.trunc(size)).length : digits);
  const plain = whole || !near || (Math.abs(near) >= 1e-4 && Math.abs(near) < 10 ** digits);
  return (plain ? String(near) : near.toExponential()).replace("+", "").replaceAll("-", "−");
}

function compact(x, digits) {
  const texts = Array.from({ length: digits }, (_, n) => number(x, digits - n));
  return texts.find((text) => text.length <= digits + 4) ?? texts.at(-1);
}

const FORMS = {
  number,
  compact,
  factor: (x, digits) => number(x, digits).replace(/^−.*/, "($&)"),
  base: (x, digits) => number(x, digits).replace(/^−.*|.*e.*/, "($&)"),
  decimals: (x, digits) => x.toFixed(digits),
};

/** Change each string in nested lists and objects. `choose` may put something in an object's place. */
function rewritten(written, change, choose = () => undefined) {
  const inside = (x) => rewritten(x, change, choose);
  if (typeof written === "string") return change(written);
  if (Array.isArray(written)) return written.map(inside);
  const chosen = choose(written);
  if (chosen !== undefined) return inside(chosen);
  return Object.fromEntries(Object.entries(written).map(([name, x]) => [name, inside(x)]));
}

/** Makes a function that picks the case that holds in what cases.py wrote, and fills in its holes. */
export function filler({ holes, questions }, slots) {
  const write = (hole) => {
    const [slot, form, digits] = holes[hole.codePointAt(0) - FIRST_HOLE];
    return FORMS[form](slots[slot], digits);
  };
  // A caption is an object too, but has neither `yes` nor `no`.
  const choose = ({ fork, yes, no }) => (slots[questions[fork]] !== 0 ? yes : no);
  return (written) => rewritten(written, (text) => text.replace(HOLE, write), choose);
}

/** Python's wording, with each `{name}` in it replaced. */
export function worded(written, words) {
  return rewritten(written, (text) => text.replace(/\{(\w+)\}/g, (_, name) => words[name]));
}
