/** The milliseconds of each frame that training may take, which leaves time to paint. */
const WORKING_TIME = 14;
const LONGEST_FRAME = 100;

/** Runs a trainer frame by frame, at so many epochs a second, but only while it can be seen. */
export class Clock {
  constructor(element, trainer, { speed, show }) {
    Object.assign(this, { element, trainer, speed, show, running: false, seen: true, frame: 0 });
    /** The milliseconds that the last frame took to paint. */
    this.painting = 0;
    new IntersectionObserver((entries) => {
      this.seen = entries.at(-1).isIntersecting;
      this.schedule();
    }).observe(element);
  }

  set(running) {
    Object.assign(this, { running: running && !this.trainer.stopped, owed: 0 });
    this.schedule();
  }

  schedule() {
    cancelAnimationFrame(this.frame);
    this.last = performance.now();
    if (this.running && this.seen) this.frame = requestAnimationFrame(() => this.tick());
  }

  tick() {
    if (!this.element.isConnected) return;
    const { trainer } = this;
    const now = performance.now();
    const due = (Math.min(now - this.last || 1, LONGEST_FRAME) / 1000) * this.speed();
    const before = trainer.steps;
    this.last = now;
    this.owed += due;
    // A large model is slow to paint. It then trains for as long, so that it makes progress.
    const end = now + Math.min(Math.max(WORKING_TIME, this.painting), LONGEST_FRAME);
    while (this.owed > 0 && !trainer.stopped && performance.now() < end) {
      trainer.step();
      this.owed -= trainer.stepShare;
    }
    this.owed = Math.min(this.owed, 0); // what there was no time for is skipped
    this.running = !trainer.stopped;
    const trained = performance.now();
    if (trainer.steps > before || trainer.stopped) this.show();
    this.painting = performance.now() - trained;
    if (this.running) this.frame = requestAnimationFrame(() => this.tick());
  }
}
