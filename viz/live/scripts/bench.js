import { build } from "../../player/scripts/elements.js";
import { Player } from "../../player/scripts/player.js";
import { curve } from "./curve.js";
import { filler, number, worded } from "./holes.js";
import { Machine } from "./machine.js";

const PIXELS_A_UNIT = 100;
const SLIDER_UNITS = 3;

/** The scale on which a number is changed: 1, unless the number is far larger or smaller. */
function unitFor(x) {
  const power = Math.floor(Math.log10(Math.abs(x)));
  return x && (power < -2 || power > 0) ? 10 ** power : 1;
}

/** Without the stray digits that adding decimals leaves. */
function tidy(x) {
  return Number(x.toPrecision(12));
}

/** A player for a film from bench.py. Its numbers can be changed, unless the film says why not. */
export function livePlayer(frame, container, film) {
  if (film.live) return new Bench(frame, container, film).player;
  const player = new Player(frame, container, film);
  Object.assign(player.ui.bench, { className: "fixed", textContent: film.fixed });
  return player;
}

/** The row of controls that changes a film's inputs and weights, and computes all the rest again. */
class Bench {
  constructor(frame, container, film) {
    const { live } = film;
    Object.assign(this, { live, machine: new Machine(live.program), losses: [] });
    /** The last arguments with which the program went the way that it was traced. */
    this.sound = live.start.map(Number);
    this.slots = this.machine.slots;
    this.slots.set(live.start.map(Number));
    this.machine.run();
    film.words.hint = live.words.hint;
    this.player = new Player(frame, container, film, filler(live, this.slots));
    this.ui = build(this.player.ui.bench, live.template);
    for (const entry of live.entries) {
      this.ui.entry.add(new Option(entry.name));
      for (const key of entry.parts) {
        film.parts[key].element.classList.add("adjustable");
        film.parts[key].target.classList.add("adjustable");
      }
    }
    this.player.caption.allowFor(Object.values(live.warnings ?? {}));
    this.ui.update.hidden = this.ui.progress.hidden = !live.updated.length;
    this.listen();
    this.player.bench = this;
    this.startFrom(live.start.map(Number));
  }

  listen() {
    const { ui, player } = this;
    ui.entry.onchange = () => {
      this.centre();
      player.stage.follow(this.entry.parts);
      this.show();
    };
    for (const field of [ui.typed, ui.range]) {
      field.oninput = () => Number.isFinite(field.valueAsNumber) && this.set(field.valueAsNumber);
    }
    ui.typed.onchange = () => this.centre();
    ui.typed.onblur = () => this.show();
    ui.nudge.onclick = player.keys.n = () => this.nudge();
    ui.reset.onclick = player.keys.r = () => this.startFrom(this.start);
    ui.update.onclick = player.keys.u = () => ui.update.hidden || this.update();
  }

  get entry() {
    return this.live.entries[this.ui.entry.selectedIndex];
  }

  get value() {
    return this.slots[this.entry.slot];
  }

  get unit() {
    // One entry of an array can be close to 0 by chance, which says nothing about its scale.
    return Math.max(unitFor(this.start[this.entry.slot]), +this.entry.amongOthers);
  }

  /** Take these arguments, and come back to them on a reset. */
  startFrom(start) {
    Object.assign(this, { start, losses: [] });
    this.slots.set(start);
    this.centre();
    this.recompute();
  }

  /** Put the slider's middle at the present value. */
  centre() {
    const middle = Math.round(this.value / this.unit) * this.unit;
    const reach = SLIDER_UNITS * this.unit;
    const step = tidy(this.unit / 100);
    Object.assign(this.ui.range, { min: tidy(middle - reach), max: tidy(middle + reach), step });
  }

  recompute(aside = null) {
    const { machine, slots, live } = this;
    const sameWay = machine.run();
    if (sameWay) this.sound = slots.slice(0, live.start.length);
    else {
      slots.set(this.sound);
      machine.run();
    }
    this.player.aside = sameWay ? aside : live.words.branched;
    this.player.show();
  }

  set(x) {
    this.slots[this.entry.slot] = x;
    this.recompute();
  }

  /** Make a part's number the one to change. Returns whether it has one. */
  choose(key) {
    if (this.entry.parts.includes(key)) return true;
    const index = this.live.entries.findIndex((entry) => entry.parts.includes(key));
    if (index < 0) return false;
    this.ui.entry.selectedIndex = index;
    this.centre();
    return true;
  }

  /** A finger has to be able to pan, so it drags only the number that is already chosen. */
  grab(key, pointerType) {
    if (pointerType === "touch" ? !this.entry.parts.includes(key) : !this.choose(key)) return null;
    const { value, unit } = this;
    return (pixels) => {
      this.slots[this.entry.slot] = tidy(value + (unit * Math.round(pixels)) / PIXELS_A_UNIT);
      this.centre();
      this.recompute();
    };
  }

  turn(key, by) {
    if (!this.choose(key)) return false;
    this.set(tidy(this.value + (by * this.unit) / 10));
    return true;
  }

  nudge() {
    const { live, slots, entry, player } = this;
    if (player.isSecret(live.solved)) return;
    const [old, nudge] = [this.value, this.unit / 100];
    const [before, gradient] = [slots[live.result], slots[entry.gradient]];
    slots[entry.slot] = old + nudge;
    this.machine.run();
    const after = slots[live.result];
    const numbers = { nudge, gradient, change: after - before, expected: gradient * nudge };
    const words = { input: entry.name, result: live.name };
    for (const [name, x] of Object.entries(numbers)) words[name] = number(x);
    const ends = { old, new: old + nudge, before, after };
    for (const [name, x] of Object.entries(ends)) words[name] = number(x, 6);
    player.pause();
    this.recompute(worded(live.words.nudged, words));
  }

  update() {
    this.losses.push(this.slots[this.live.result]);
    this.slots.set(this.machine.results(this.live.updated));
    this.machine.run();
    this.centre();
    this.player.go(0);
  }

  /** Why the numbers on show may differ from what the user's code would give, if they may. */
  get warning() {
    const { live, slots } = this;
    if (live.start.every((x, slot) => Object.is(Number(x), slots[slot]))) return undefined;
    const results = [live.result, ...live.entries.map((entry) => entry.gradient)];
    const finite = results.every((slot) => Number.isFinite(slots[slot]));
    return live.warnings?.[finite ? "changed" : "notFinite"];
  }

  show() {
    const { ui, live, value } = this;
    this.player.caption.warn(this.warning);
    if (!ui.typed.matches(":focus") || ui.typed.valueAsNumber !== value) {
      ui.typed.value = Number.isFinite(value) ? Number(value.toPrecision(5)) : "";
    }
    ui.range.value = value;
    const secret = this.player.isSecret(live.solved);
    ui.nudge.ariaDisabled = secret;
    const losses = [...this.losses, this.slots[live.result]];
    const finite = losses.filter(Number.isFinite);
    const told = this.losses.length > 0 && !secret;
    const path = curve(losses, Math.min(0, ...finite), Math.max(...finite));
    ui.curve.setAttribute("d", told ? path : "");
    const words = { result: live.name, loss: number(losses.at(-1)), count: losses.length };
    ui.loss.textContent = told ? worded(live.words.progress, words) : "";
  }
}
