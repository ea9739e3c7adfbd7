/**
 * The element that a template marks with `data-part`.
 * @param {ParentNode} root
 * @param {string} name
 * @returns {HTMLElement}
 */
export function part(root, name) {
  const element = root.querySelector(`[data-part="${name}"]`);
  if (!element) throw new Error(`The page has no part named ${name}.`);
  return /** @type {HTMLElement} */ (element);
}

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
export function all(root, selector) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * Of the elements marked `data-when`, shows those whose word is among `words`, and hides the rest.
 * This keeps all wording in the templates.
 * @param {ParentNode} root
 * @param {unknown[]} words
 */
export function showWhen(root, words) {
  for (const element of all(root, "[data-when]")) {
    const hidden = !words.includes(element.dataset.when);
    if (element.hidden !== hidden) element.hidden = hidden;
  }
}

/**
 * Writes text into every element marked with `data-fill`, unless it is there already: a screen reader
 * would say it again.
 * @param {ParentNode} root
 * @param {Record<string, string | number>} texts
 */
export function fill(root, texts) {
  for (const element of all(root, "[data-fill]")) {
    const text = texts[element.dataset.fill ?? ""];
    if (text !== undefined && element.textContent !== String(text)) element.textContent = String(text);
  }
}

/**
 * Tells a screen reader something that sighted participants see on the board.
 * @param {string} text
 */
export function announce(text) {
  part(document, "announcer").textContent = text;
}

/**
 * Browsers may break a line between "−" and "$", which would turn a loss into a gain.
 * @param {Element} root
 */
export function keepSignsOnAmounts(root) {
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = /** @type {Text} */ (texts.currentNode);
    text.data = text.data.replace(/−(?=\p{Sc})/gu, "−\u2060");
  }
}
