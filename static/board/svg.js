/**
 * An SVG element. Strings among the children become text.
 * @param {string} tag
 * @param {Record<string, string | number>} [attributes]
 * @param {...(Node | string)} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * A point as it is written in a path or a transform.
 * @param {{x: number, y: number}} point
 */
export function at({ x, y }) {
  return `${x.toFixed(1)} ${y.toFixed(1)}`;
}
