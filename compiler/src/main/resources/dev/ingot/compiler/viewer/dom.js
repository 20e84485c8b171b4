// @ts-check
// The few ways in which the page makes elements. Strings only ever become text nodes.
'use strict';

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} classes
 * @param {(Node | string)[]} children
 */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children);
  return made;
}

/**
 * @param {string} classes
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
function button(classes, action, ...children) {
  const made = element('button', classes, ...children);
  made.addEventListener('click', action);
  return made;
}

/** @param {string} tag */
function svgElement(tag) {
  return document.createElementNS('http://www.w3.org/2000/svg', tag);
}

/**
 * @param {HTMLElement} target
 * @param {Frame} frame
 */
function position(target, {x, y, width, height}) {
  Object.assign(target.style, {left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px`});
}
