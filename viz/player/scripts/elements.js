const SVG = "http://www.w3.org/2000/svg";

/** Fill `container` from a template, and return its elements by their ids. */
export function build(container, markup) {
  container.innerHTML = markup;
  return Object.fromEntries([...container.querySelectorAll("[id]")].map((x) => [x.id, x]));
}

export function span(className, textContent = "") {
  return Object.assign(document.createElement("span"), { className, textContent });
}

export function group(parent, markup = "") {
  const element = parent.appendChild(document.createElementNS(SVG, "g"));
  element.innerHTML = markup;
  return element;
}
