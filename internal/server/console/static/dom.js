export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// itemIndex is the position of the focused item in the page's list, or -1.
export const itemIndex = () => all("[data-item]").indexOf(document.activeElement);

export function focusItem(index, options) {
  const items = all("[data-item]");
  items[Math.min(Math.max(index, 0), items.length - 1)]?.focus(options);
}

// update makes a node look like a fresh one. What stays is changed in place, so it keeps its focus and scroll position.
export function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);

  const wanted = new Set([...fresh.children].map((child) => child.id));
  const byID = new Map([...node.children].map((child) => [child.id, child]));
  for (const [id, child] of byID) if (id && !wanted.has(id)) child.remove();
  let next = node.firstChild;
  const dropNext = () => {
    const dropped = next;
    next = next.nextSibling;
    dropped.remove();
  };
  for (const child of [...fresh.childNodes]) {
    const match = child.id ? byID.get(child.id) : next?.nodeName === child.nodeName && !next.id && next;
    while (match && next && next !== match && !next.id) dropNext();
    if (match && match === next) next = next.nextSibling;
    else node.insertBefore(match || child, next);
    if (match) update(match, child);
  }
  while (next) dropNext();
}
