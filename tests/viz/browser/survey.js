/** Go through every step of the page's player, and measure what a viewer would see. */
export default function survey() {
  const root = document.querySelector("[data-film]").shadowRoot;
  const all = (selector) => [...root.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const inside = (a, b) =>
    a.left >= b.left - 1 &&
    a.right <= b.right + 1 &&
    a.top >= b.top - 1 &&
    a.bottom <= b.bottom + 1;
  // A text's box includes the space between lines, which neighbours may share.
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.35 * Math.min(a.height, b.height);
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const [slider, stage] = [root.getElementById("slider"), root.getElementById("stage")];
  const found = { outOfView: [], cutOff: [], overlaps: [], steps: +slider.max + 1, pointed: 0 };
  const [sizes, numbers, heights] = [[], [], new Set()];
  const checked = new WeakSet();
  root.getElementById("world").style.transition = "none";

  for (let n = 0; n < found.steps; n++) {
    slider.value = n;
    slider.dispatchEvent(new Event("input"));
    heights.add(Math.round(box(stage).height));
    const player = root.host.glassgrad.player ?? root.host.glassgrad;
    const active = player.film.parts[player.film.steps[n].focus[0]]?.halo;
    if (active) {
      found.pointed++;
      if (!inside(box(active.querySelector("rect") ?? active), box(stage))) found.outOfView.push(n);
    }
    for (const element of all(".player #caption span, .player #sentence, .player button")) {
      const cut = !inside(box(element), screen) || element.scrollWidth > element.clientWidth + 1;
      if (cut && element.checkVisibility()) found.cutOff.push([n, element.textContent]);
    }
    const texts = all("#parts text").filter((text) => text.textContent.trim());
    const fresh = texts.filter((text) => !checked.has(text));
    const boxes = new Map(fresh.length ? texts.map((text) => [text, box(text)]) : []);
    for (const text of fresh) {
      checked.add(text);
      const size = text.getAttribute("font-size") * text.getScreenCTM().a;
      sizes.push(size);
      if (/^(× )?−?\d[\d.e−]*$/.test(text.textContent)) numbers.push(size);
      const other = texts.find((x) => x !== text && overlap(boxes.get(x), boxes.get(text)));
      if (other) found.overlaps.push([n, text.textContent, other.textContent]);
    }
  }
  const least = (list) => Math.round(10 * Math.min(...list)) / 10;
  return { ...found, smallest: least(sizes), numbers: least(numbers), heights: heights.size };
}
