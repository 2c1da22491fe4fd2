/**
 * Put a page's moving part in the place of each still picture that matches `selector`.
 * There are no ids: a notebook may show one output twice, and every output carries its script.
 */
export function mount(selector, start) {
  for (const host of document.querySelectorAll(selector)) {
    if (host.shadowRoot) continue;
    unpack(host.dataset.film).then((data) => {
      if (host.shadowRoot) return;
      const root = host.attachShadow({ mode: "open" });
      root.appendChild(document.createElement("style")).textContent = data.style;
      const frame = root.appendChild(document.createElement("div"));
      frame.className = "frame";
      fillScreen(frame);
      followTheme(host, frame, data.palettes);
      host.glassgrad = start(host, frame, data);
      if (ownsPage()) host.focus({ preventScroll: true });
    });
  }
}

/** Whether this is a saved file, and not one output among others in a notebook. */
export function ownsPage() {
  return "glassgradPage" in document.body.dataset;
}

export function toggleFullScreen(frame) {
  if (frame.matches(":fullscreen")) document.exitFullscreen();
  else if (document.fullscreenEnabled) frame.requestFullscreen();
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(text).json();
}

function fillScreen(frame) {
  const update = () => frame.classList.toggle("whole", ownsPage() || frame.matches(":fullscreen"));
  frame.addEventListener("fullscreenchange", update);
  update();
}

/** Notebooks mark their themes in many ways, but a dark page always has light text. */
function followTheme(host, frame, palettes) {
  const update = () => {
    const [red, green, blue] = getComputedStyle(host).color.match(/[\d.]+/g) ?? [];
    const theme = +red + +green + +blue > 384 ? "dark" : "light";
    if (frame.style.colorScheme === theme) return;
    frame.style.colorScheme = theme;
    for (const [name, colour] of Object.entries(palettes[theme])) {
      frame.style.setProperty(`--${name}`, colour);
    }
    frame.dispatchEvent(new Event("themechange"));
  };
  const observer = new MutationObserver(update);
  observer.observe(document.documentElement, { attributes: true });
  observer.observe(document.body, { attributes: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", update);
  new IntersectionObserver(update).observe(host); // notebooks detach cells that are far off
  update();
}
