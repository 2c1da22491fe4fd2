const SVG = "http://www.w3.org/2000/svg";
const MILLISECONDS_A_STEP = 1600;

/** Plays a film from page.py: each part of the picture has a look for each step that changes it. */
class Player {
  constructor(host, film) {
    Object.assign(this, { host, film, at: 0, asking: false, picked: null, timer: null });
    this.last = film.steps.length - 1;
    const root = host.attachShadow({ mode: "open" });
    root.innerHTML = `<style>${film.style}</style>${film.template}`;
    this.ui = Object.fromEntries([...root.querySelectorAll("[id]")].map((x) => [x.id, x]));
    this.frame = root.querySelector(".player");
    this.build();
    this.followTheme();
    this.listen();
    this.show();
  }

  build() {
    const { film, ui } = this;
    for (const [key, part] of Object.entries(film.parts)) {
      part.element = ui.parts.appendChild(document.createElementNS(SVG, "g"));
      part.element.dataset.key = key;
      if (part.name) part.element.dataset.name = part.name;
      part.halo = ui.glows.appendChild(document.createElementNS(SVG, "g"));
      part.halo.innerHTML = part.glow;
    }
    for (const [icon, meaning] of film.key) {
      const entry = ui.key.appendChild(document.createElement("span"));
      entry.innerHTML = `<svg>${icon}</svg>`;
      entry.append(meaning);
    }
    ui.slider.max = this.last;
    ui.predict.checked = film.predict;
    const [width, height] = film.size;
    ui.stage.style.height = `${height * 1.2}px`;
    this.camera = new Camera(ui.picture, ui.world, [width, height]);
    new ResizeObserver(() => {
      this.camera.reset();
      this.follow();
    }).observe(ui.stage);
  }

  /** Notebooks mark their themes in many ways, but a dark page always has light text. */
  followTheme() {
    const update = () => {
      const [red, green, blue] = getComputedStyle(this.host).color.match(/[\d.]+/g) ?? [];
      const theme = +red + +green + +blue > 384 ? "dark" : "light";
      this.frame.style.colorScheme = theme;
      for (const [name, colour] of Object.entries(this.film.palettes[theme])) {
        this.frame.style.setProperty(`--${name}`, colour);
      }
    };
    const observer = new MutationObserver(update);
    observer.observe(document.documentElement, { attributes: true });
    observer.observe(document.body, { attributes: true });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", update);
    new IntersectionObserver(update).observe(this.host); // notebooks detach cells that are far off
    update();
  }

  listen() {
    const { ui, camera } = this;
    const byHand = (action) => () => {
      this.pause();
      action();
    };
    const previous = byHand(() => this.go(this.at - 1));
    const next = byHand(() => this.next());
    const play = () => (this.timer ? this.pause() : this.play());
    const zoomIn = () => camera.zoom(1.3);
    const zoomOut = () => camera.zoom(1 / 1.3);
    const fit = () => camera.fit();
    const buttons = { previous, next, play, fit, in: zoomIn, out: zoomOut };
    for (const [id, action] of Object.entries(buttons)) ui[id].onclick = action;
    ui.slider.oninput = byHand(() => this.go(+ui.slider.value));
    ui.predict.onchange = () => this.go(this.at, false);
    ui.terms.onclick = () => this.asking && next();
    ui.picture.onclick = (event) => camera.dragged || this.pick(this.keyAt(event));
    ui.picture.onpointermove = (event) => this.hover(event);
    ui.picture.onpointerleave = () => (ui.tip.hidden = true);

    const keys = {
      ArrowLeft: previous,
      ArrowRight: next,
      " ": play,
      Home: byHand(() => this.go(0)),
      End: byHand(() => this.go(this.last)),
      Escape: () => this.pick(null),
      p: () => ui.predict.click(),
      "+": zoomIn,
      "=": zoomIn,
      "-": zoomOut,
      0: fit,
    };
    this.host.addEventListener("keydown", (event) => {
      const action = keys[event.key] ?? keys[event.key.toLowerCase()];
      const pressesControl =
        event.key === " " && event.composedPath()[0].matches("button, #predict");
      if (!action || pressesControl || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      event.stopPropagation();
      action();
    });
    if ("glassgradPage" in document.body.dataset) this.host.focus({ preventScroll: true });
  }

  /** Go to a step. With "predict first" on, stop short of its numbers. */
  go(at, ask = this.ui.predict.checked) {
    this.at = Math.max(0, Math.min(this.last, at));
    this.asking = ask && Boolean(this.film.steps[this.at].question);
    this.picked = null;
    this.show();
    this.follow();
  }

  next() {
    if (this.asking) this.go(this.at, false);
    else this.go(this.at + 1);
  }

  play() {
    if (this.at === this.last) this.go(0);
    else this.next();
    this.ui.play.textContent = "Pause";
    this.timer = setInterval(() => {
      this.next();
      if (this.at === this.last || !this.host.isConnected) this.pause();
    }, MILLISECONDS_A_STEP);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.ui.play.textContent = "Play";
  }

  /** The opening step is about no part, so a large graph opens where the pass will begin. */
  follow() {
    const { focus } = this.film.steps[Math.max(this.at, 1)];
    this.camera.follow(focus.map((key) => this.film.parts[key].halo));
  }

  keyAt(event) {
    return event.target.closest("[data-key]")?.dataset.key;
  }

  pick(key) {
    this.pause();
    this.picked = key !== this.picked && this.film.parts[key]?.paths ? key : null;
    this.show();
  }

  /** Every part on a path between the start of the pass and the picked node. */
  onPaths() {
    const found = new Set([this.picked]);
    for (const [wire, from, to] of [...this.film.flows].reverse()) {
      if (found.has(to)) found.add(wire).add(from);
    }
    return found;
  }

  hover(event) {
    const { tip, stage } = this.ui;
    const part = this.film.parts[this.keyAt(event)];
    tip.hidden = !part || event.buttons !== 0;
    if (tip.hidden) return;
    tip.textContent = part.look[2];
    const { left, top, width, height } = stage.getBoundingClientRect();
    const beside = (at, size, room) =>
      Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size);
    tip.style.left = `${beside(event.clientX - left, tip.offsetWidth, width)}px`;
    tip.style.top = `${beside(event.clientY - top, tip.offsetHeight, height)}px`;
  }

  show() {
    const { film, ui, at, asking, picked } = this;
    const lit = picked ? this.onPaths() : new Set(film.steps[at].focus);
    for (const [key, part] of Object.entries(film.parts)) {
      const look = part.looks.findLast(([from]) => from <= (asking ? at - 1 : at));
      if (look !== part.look) part.element.innerHTML = look[1];
      part.look = look;
      part.halo.classList.toggle("lit", lit.has(key));
      part.element.classList.toggle("dim", Boolean(picked) && !lit.has(key));
    }
    ui.tip.hidden = true;
    ui.slider.value = at;
    ui.counter.textContent = `${at + 1} / ${this.last + 1}`;
    ui.next.textContent = asking ? "Reveal" : "Next ›";
    ui.previous.ariaDisabled = at === 0;
    ui.next.ariaDisabled = at === this.last;
    if (picked) this.captionPaths(film.parts[picked].paths);
    else this.captionStep(film.steps[at]);
  }

  captionStep(step) {
    const cells = step.terms.flatMap(([joint, role, symbols, numbers], n) => [
      ...(n ? [cell("role", ""), cell("joint", joint), cell("joint", joint)] : []),
      cell("role", this.asking ? role.replace(/^(final|running) /, "") : role),
      cell("symbols", symbols),
      this.asking ? cell("numbers hidden", "?") : cell("numbers", numbers),
    ]);
    const sentence = this.asking ? step.question : step.sentence;
    this.caption(step.title, cells, sentence, "← → to step · click a node for its paths");
  }

  captionPaths([title, equation, sentence]) {
    const secret = this.ui.predict.checked && this.at < this.last;
    const cells = secret ? [] : [cell("numbers", equation)];
    this.caption(title, cells, sentence, "Esc to go back");
  }

  caption(title, cells, sentence, hint) {
    this.ui.title.textContent = title;
    this.ui.terms.replaceChildren(...cells);
    this.ui.sentence.textContent = sentence;
    this.ui.hint.textContent = hint;
  }
}

function cell(className, textContent) {
  return Object.assign(document.createElement("span"), { className, textContent });
}

async function start(host) {
  const bytes = Uint8Array.from(atob(host.dataset.film), (letter) => letter.charCodeAt(0));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const film = await new Response(text).json();
  if (!host.shadowRoot) new Player(host, film);
}

// No ids: a notebook may show one output twice, and every output carries this script.
for (const host of document.querySelectorAll(".glassgrad-player[data-film]")) {
  if (!host.shadowRoot) start(host);
}
