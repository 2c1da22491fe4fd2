/**
 * An SVG path through evenly spaced numbers, in a box of 100 by 100 that runs from `low` to `high`.
 * It has a gap where a number is not finite.
 */
export function curve(numbers, low, high, length = numbers.length) {
  let drawing = false;
  const points = numbers.map((y, n) => {
    const move = drawing ? "L" : "M";
    drawing = Number.isFinite(y);
    if (!drawing) return "";
    const [across, up] = [n / Math.max(1, length - 1), (y - low) / (high - low || 1)];
    return `${move}${(100 * across).toFixed(1)},${(100 - 100 * up).toFixed(1)}h0`;
  });
  return points.join("");
}
