import { span } from "./elements.js";

/** How many of the longest captions are measured, to find the room that all of them need. */
const MEASURED = 120;

/** A title, an equation that wraps between its terms, and a sentence. */
export class Caption {
  constructor(ui) {
    this.ui = ui;
  }

  /** While `asking`, each number is a blank of one size, and the question stands for the sentence. */
  show({ title, terms, sentence, question }, asking = false) {
    const { ui } = this;
    ui.title.textContent = title;
    ui.sentence.textContent = asking ? question : sentence;
    ui.terms.replaceChildren(
      ...terms.map(([joint, role, symbols, numbers]) => {
        const term = span("term");
        term.append(
          span("joint", joint.trim()),
          span("role", asking ? role.replace(/^(final|running) /, "") : role),
          span("symbols", symbols),
          asking ? span("numbers hidden", "?") : span("numbers", numbers),
        );
        return term;
      }),
    );
  }

  /** Keep room for some warnings. They share one place, and none shows until it is asked for. */
  allowFor(warnings) {
    this.ui.warnings.replaceChildren(...warnings.map((text) => span("", text)));
  }

  warn(text) {
    for (const x of this.ui.warnings.children) x.classList.toggle("shown", x.textContent === text);
  }

  /** Keep room for the tallest of some captions, so that nothing jumps from step to step. */
  reserve(captions) {
    const { caption, hint } = this.ui;
    hint.textContent = ""; // it would narrow the equations, but it stands beside none of them
    const lengths = new Map(captions.map((x) => [x, JSON.stringify(x).length]));
    const longest = captions.toSorted((a, b) => lengths.get(b) - lengths.get(a));
    caption.style.minHeight = "";
    const heights = longest.slice(0, MEASURED).map((x) => {
      this.show(x);
      return caption.offsetHeight;
    });
    caption.style.minHeight = `${Math.max(...heights) + 1}px`;
  }
}
