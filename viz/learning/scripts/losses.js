import { curve } from "../../live/scripts/curve.js";
import { number, worded } from "../../live/scripts/holes.js";

/** Past this ratio between the highest loss and the lowest, the scale is logarithmic. */
const WIDE_RANGE = 50;

/** Show a trainer's losses so far. One that diverged ends with the loss that stopped it. */
export function showLosses(ui, trainer, words) {
  const { history, loss, validationLoss, epochs, steps, stopped } = trainer;
  const pairs = stopped === "diverged" ? [...history, [loss, Number.NaN]] : history;
  const finite = pairs.flat().filter(Number.isFinite);
  const [least, high] = [Math.min(...finite), Math.max(...finite)];
  const logarithmic = least > 0 && high > WIDE_RANGE * least;
  const low = logarithmic ? least : Math.min(0, least);
  const scaled = (x) => (logarithmic ? Math.log(x) : x);
  [ui.trainingCurve, ui.validationCurve].forEach((path, k) => {
    const heights = pairs.map((pair) => scaled(pair[k]));
    path.setAttribute("d", curve(heights, scaled(low), scaled(high)));
  });
  ui.highest.textContent = finite.length ? number(high, 2) : "";
  ui.lowest.textContent = finite.length ? number(low, 2) : "";
  ui.scale.textContent = logarithmic ? words.logarithmic : words.linear;
  ui.trainingLoss.textContent = number(loss, 3);
  ui.validationLoss.textContent = number(validationLoss, 3);
  ui.status.textContent = worded(words.status, { epochs, steps });
}
