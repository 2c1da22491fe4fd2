import { Caption } from "./caption.js";
import { build, span } from "./elements.js";
import { watchGestures } from "./gestures.js";
import { toggleFullScreen } from "./mounting.js";
import { Stage } from "./stage.js";

const MILLISECONDS_A_STEP = 1600;
const ZOOM = 1.3;

/** Plays a film from reel.py. It keeps track of the step, and of what has been picked. */
export class Player {
  constructor(frame, container, film, fill = (written) => written) {
    Object.assign(this, { frame, film, fill, at: 0, asking: false, picked: null, timer: null });
    this.last = film.steps.length - 1;
    /** The row of live numbers, where there is one. It hears of taps, drags and changes. */
    this.bench = null;
    /** A caption that stands in for the step's, until the next move. */
    this.aside = null;
    const ui = build(container, film.template);
    Object.assign(this, { ui, stage: new Stage(ui, film, fill), caption: new Caption(ui) });
    for (const [icon, meaning] of film.legend) {
      const entry = ui.legend.appendChild(span(""));
      if (icon) entry.innerHTML = `<svg viewBox="0 0 24 14">${icon}</svg>`;
      entry.append(meaning);
    }
    ui.slider.max = this.last;
    ui.predict.checked = film.predict;
    ui.screen.hidden = !document.fullscreenEnabled;
    this.listen();
    this.watchSize();
    this.show();
  }

  watchSize() {
    let fitted = "";
    new ResizeObserver(() => {
      const { stage } = this.ui;
      const size = `${stage.clientWidth} ${getComputedStyle(stage).fontSize}`;
      if (!stage.clientWidth) return;
      if (size !== fitted) {
        fitted = size;
        // Changing a size while it is being observed is an error, so wait for the next frame.
        requestAnimationFrame(() => {
          // An optimiser's rule can be far longer than the rest, and takes its room when it comes.
          const usual = this.film.steps.filter((step) => step.phase !== "update");
          this.caption.reserve(usual.map((step) => this.fill(step.caption)));
          this.show();
        });
      }
      this.stage.camera.reset();
      this.follow(false);
      this.stage.placeTip();
    }).observe(this.ui.stage);
  }

  listen() {
    const { ui, stage } = this;
    const { camera } = stage;
    const byHand = (action) => () => {
      this.pause();
      action();
    };
    const previous = byHand(() => this.go(this.at - 1));
    const next = byHand(() => this.next());
    const play = () => (this.timer ? this.pause() : this.play());
    const closer = () => camera.zoom(ZOOM);
    const further = () => camera.zoom(1 / ZOOM);
    const fit = () => camera.fit();
    const screen = () => toggleFullScreen(this.frame);
    const buttons = { previous, next, play, fit, screen, in: closer, out: further };
    for (const [id, action] of Object.entries(buttons)) ui[id].onclick = action;
    ui.slider.oninput = byHand(() => this.go(+ui.slider.value));
    ui.predict.onchange = () => this.go(this.at, false);
    ui.terms.onclick = () => this.asking && next();
    ui.parts.addEventListener("keyup", (event) => event.key === "Tab" && this.reach(event.target));
    watchGestures(ui.picture, camera, {
      tap: (event) => {
        this.pick(stage.keyOf(event.target));
        stage.pointAt(event);
      },
      point: (event) => stage.pointAt(event),
      grab: (press) => this.bench?.grab(stage.keyOf(press.target), press.pointerType),
    });

    const onPart = (action) => (target) => {
      const key = stage.keyOf(target);
      return key ? action(key) : false;
    };
    const vertical = (by) => onPart((key) => this.bench?.turn(key, by) || stage.nextCell(key, -by));
    this.keys = {
      ArrowLeft: previous,
      PageUp: previous,
      ArrowRight: next,
      PageDown: next,
      ArrowUp: vertical(1),
      ArrowDown: vertical(-1),
      Home: byHand(() => this.go(0)),
      End: byHand(() => this.go(this.last)),
      Enter: onPart((key) => this.pick(key)),
      Escape: () => Boolean(this.picked || this.aside) && this.pick(null),
      " ": play,
      p: () => ui.predict.click(),
      f: screen,
      "+": closer,
      "=": closer,
      "-": further,
      0: fit,
    };
  }

  /** Go to a step. With "predict first" on, stop short of its numbers. */
  go(at, ask = this.ui.predict.checked) {
    this.at = Math.max(0, Math.min(this.last, at));
    this.asking = ask && Boolean(this.fill(this.film.steps[this.at].caption).question);
    this.picked = this.aside = null;
    this.show();
    this.follow();
  }

  /** The last step whose numbers can be seen. */
  get revealed() {
    return this.asking ? this.at - 1 : this.at;
  }

  /** Whether what step `n` finds must still be kept from someone who is predicting. */
  isSecret(n) {
    return this.ui.predict.checked && this.revealed < n;
  }

  next() {
    if (this.asking) this.go(this.at, false);
    else this.go(this.at + 1);
  }

  play() {
    if (this.at === this.last && !this.asking) this.go(0);
    else this.next();
    this.ui.play.textContent = "Pause";
    this.timer = setInterval(() => {
      this.next();
      if (this.revealed === this.last || !this.frame.isConnected) this.pause();
    }, MILLISECONDS_A_STEP);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.ui.play.textContent = "Play";
  }

  /** The opening step is about no part, so a large picture opens at its first input. */
  follow(glide) {
    const { parts, steps } = this.film;
    const opening = () => [Object.keys(parts).find((key) => parts[key].name), ...steps[1].focus];
    const focus = this.at ? steps[this.at].focus : opening();
    this.stage.follow(this.picked ? [this.picked] : focus, glide);
  }

  /** Tab has come to a node. */
  reach(element) {
    const key = this.stage.keyOf(element);
    this.stage.follow([key], false);
    this.stage.showTip(this.film.parts[key]);
  }

  pick(key) {
    this.pause();
    this.picked = key && key !== this.picked ? key : null;
    this.aside = null;
    if (key) this.bench?.choose(key);
    this.show();
    if (this.picked) this.follow(false);
  }

  /** The paths to the picked node and their sum, unless that would reveal the answer. */
  paths() {
    const { film, picked } = this;
    const { chain, name } = film.parts[picked];
    const lit = new Set([picked]);
    if (this.isSecret(chain.final)) {
      return [lit, { title: name, terms: [], sentence: film.words.secret }];
    }
    for (const [wire, from, to] of film.flows.toReversed()) {
      if (lit.has(to)) lit.add(wire).add(from);
    }
    return [lit, chain.caption];
  }

  show() {
    const { film, ui, at, picked } = this;
    const part = film.parts[picked];
    // Any other part that is picked brings back the step that last changed it.
    const recalled = part?.looks.findLast(([from]) => from <= this.revealed)[0];
    const step = film.steps[recalled || at];
    const [lit, caption] = part?.chain ? this.paths() : [new Set(step.focus), step.caption];
    const elsewhere = Boolean(this.aside || part?.chain || recalled);
    this.stage.show(this.revealed, part ? lit.add(picked) : lit, Boolean(part?.chain));
    this.caption.show(this.aside ?? this.fill(caption), this.asking && !elsewhere);
    const pans = !elsewhere && !at && !this.stage.camera.showsAll;
    const opening = pans ? film.words.pan : film.words.hint;
    ui.hint.textContent = elsewhere ? film.words.back : at ? "" : opening;
    ui.hint.classList.toggle("pans", pans);
    ui.slider.value = at;
    ui.counter.textContent = `${at + 1} / ${this.last + 1}`;
    ui.next.textContent = this.asking ? "Reveal" : "Next ›";
    ui.previous.ariaDisabled = at === 0;
    ui.next.ariaDisabled = this.revealed === this.last;
    this.bench?.show();
  }
}
