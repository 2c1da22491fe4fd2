import { ownsPage } from "./mounting.js";

/**
 * Run the action that `actions()` has for each key. An action that returns false passes its key on.
 * A saved page takes keys wherever the focus is, and a notebook's output only while it has it.
 */
export function watchKeys(host, actions) {
  (ownsPage() ? document : host).addEventListener("keydown", (event) => {
    const { key } = event;
    const forNotebook = key === "Enter" && event.shiftKey;
    if (event.ctrlKey || event.metaKey || event.altKey || forNotebook || key === "Tab") return;
    // To a notebook, plain keys are commands such as "delete this cell".
    event.stopPropagation();
    const target = event.composedPath()[0];
    if (usesKey(target, key)) return;
    const action = actions()[key.length === 1 ? key.toLowerCase() : key];
    if (action && action(target) !== false) event.preventDefault();
    else if (key === "Escape") leave(host);
  });
}

function usesKey(target, key) {
  if (key === "Escape" || key.startsWith("Page")) return false;
  if (target.matches("select, [type=number], [type=text]")) return true;
  if (target.matches("[type=range]:not(#slider)")) return /^(Arrow|Home|End)/.test(key);
  return target.matches("button, [type=checkbox]") && (key === " " || key === "Enter");
}

/** Return the focus to what holds the output, which in a notebook is its cell. */
function leave(host) {
  (host.shadowRoot.activeElement ?? host).blur();
  (host.closest(".jp-Cell") ?? host.parentElement.closest("[tabindex]"))?.focus();
}
