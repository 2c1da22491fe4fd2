/** The size of the picture in a page, and the size and place of each of its texts, in pixels. */
export default () => {
  const picture = document.querySelector("svg");
  const scale = picture.getScreenCTM().a;
  const texts = [...picture.querySelectorAll("text")].map((text) => {
    const { left, right } = text.getBoundingClientRect();
    const size = text.getAttribute("font-size") * scale;
    const baseline = text.getAttribute("y") * scale;
    // The ink of digits and letters, which is less than the font's whole line.
    const [top, bottom] = [baseline - 0.72 * size, baseline + 0.12 * size];
    return { text: text.textContent, size, left, right, top, bottom };
  });
  const { width, height } = picture.getBoundingClientRect();
  return { width, height, texts };
};
