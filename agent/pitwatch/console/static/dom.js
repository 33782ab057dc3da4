// Elements are only ever built from nodes and text, so nothing that a user wrote becomes markup.

/** h("button.quiet", { onclick }, "text"). The attributes may be left out. */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElement(tag || "div"), classes, rest);
}

export function svg(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

function dress(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (isShown(value)) element.setAttribute(key, value === true ? "" : value);
  }
  element.classList.add(...classes.filter(Boolean));
  return fill(element, rest);
}

const isShown = (thing) => thing != null && thing !== false;

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

/** Leaves what has not changed alone, so that a press or a selection on it is not lost. */
export function refill(element, ...children) {
  const fresh = fill(element.cloneNode(false), children);
  if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
}

export function table(headings, rows) {
  const body = rows.map((row) => (row instanceof Node ? row : h("tr", row.map(cell))));
  const head = h("tr", headings.map((heading) => h("th", heading)));
  return h(".scroll", h("table", h("thead", head), h("tbody", body)));
}

export const cell = (content) => h("td", [content]);
export const panel = (title, ...content) => h("section.panel", h("h2", title), content);
export const field = (label, input) => h("label.field", h("span", label), input);
export const empty = (text) => h("p.empty", text);
export const facts = (pairs) =>
  h("dl", pairs.filter(Boolean).map(([name, value]) => [h("dt", name), h("dd", [value])]));

export function select(options, chosen, attributes = {}) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, options.map(option));
}
