// @ts-check
// The pieces that the side panel is made of.

/** A list grows by this many items at a time. */
const BATCH = 50;

/**
 * Returns a titled list, or nothing if it is empty.
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} draw
 */
function section(title, items, draw) {
  if (items.length === 0) return '';
  return element('section', '', element('h3', '', `${title} (${items.length})`), list(items, draw));
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} draw
 */
function list(items, draw) {
  let shown = 0;
  const more = button('item more', extend);
  const made = element('div', '', more);
  function extend() {
    more.before(...items.slice(shown, shown + BATCH).map(item => draw(item)));
    shown += BATCH;
    if (shown < items.length) more.textContent = `Show more (${items.length - shown} left)`;
    else more.remove();
  }
  extend();
  return made;
}

/**
 * @param {string} title
 * @param {(Node | string)[][]} pairs
 */
function facts(title, pairs) {
  if (pairs.length === 0) return '';
  const rows = pairs.flatMap(([term, value]) => [element('dt', '', term), element('dd', '', value)]);
  return element('section', '', title ? element('h3', '', title) : '', element('dl', '', ...rows));
}

/** @param {string} text */
function code(text) {
  return element('code', '', text);
}

/** @param {string} text */
function small(text) {
  return element('small', '', text);
}

/**
 * @param {number} total
 * @param {string} noun
 */
function count(total, noun) {
  return `${total} ${noun}${total === 1 ? '' : 's'}`;
}

/**
 * Sets the names in a reason as code. Their backquotes stay, because a name may hold one too.
 * @param {string} reason
 */
function prose(reason) {
  return reason.split(/(`[^`]*`)/).map((part, i) => i % 2 ? code(part) : part);
}
