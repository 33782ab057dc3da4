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
    if (key.startsWith("on")) element[key] = value;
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

/** Changes only what differs, so that a press, a selection or a scroll within it is not lost. */
export function refill(element, ...children) {
  patchChildren(element, fill(element.cloneNode(false), children));
}

function patchChildren(element, fresh) {
  const before = [...element.childNodes], after = [...fresh.childNodes];
  for (const node of before.slice(after.length)) node.remove();
  after.forEach((node, at) => (before[at] ? patch(before[at], node) : element.append(node)));
}

function patch(node, fresh) {
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(fresh);
  if (node instanceof Text) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const name of fresh.getAttributeNames()) {
    if (node.getAttribute(name) !== fresh.getAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
  }
  if (node.onclick || fresh.onclick) node.onclick = fresh.onclick;
  patchChildren(node, fresh);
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
