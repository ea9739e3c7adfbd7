/** The shapes of a node and of an arrow. board.css colours them. */

import { bearing, midway, NODE_RADIUS } from "./geometry.js";
import { at, svg } from "./svg.js";

/** @import { Point } from "./geometry.js" */

const ARROW_RADIUS = 15;

/**
 * A disc with a ring for focus and highlights. Its face is free for CSS to scale.
 * @param {Point} point
 * @param {number} scale
 * @param {number} radius
 * @param {SVGElement} sign
 */
function piece(point, scale, radius, sign) {
  const ring = svg("circle", { class: "ring", r: radius + 6 });
  const face = svg("g", { class: "face" }, ring, svg("circle", { class: "disc", r: radius }), sign);
  return svg("g", { transform: `translate(${at(point)}) scale(${scale})` }, face);
}

/**
 * @param {Point} point
 * @param {number} scale
 */
export function drawNode(point, scale) {
  return piece(point, scale, NODE_RADIUS, svg("text", { y: "0.35em" }));
}

/**
 * @param {Point} from
 * @param {Point} to
 * @param {string} direction The name of an arrow key, or a number.
 * @param {number} scale
 */
export function drawArrow(from, to, direction, scale) {
  const sign = /^\d/.test(direction)
    ? svg("text", { y: "0.35em" }, direction)
    : svg("path", { d: "M-7 0H7M1 -7L8 0L1 7", transform: `rotate(${(bearing(from, to) * 180) / Math.PI})` });
  const arrow = piece(midway(from, to), scale, ARROW_RADIUS, sign);
  arrow.classList.add("arrow");
  return arrow;
}

/**
 * Fits text into a node, with the digits as large as they can be.
 * @param {SVGElement} label
 * @param {string} text
 */
export function write(label, text) {
  const [, prefix = "", digits = text] = text.match(/^(\D*)(\d.*)$/) ?? [];
  label.replaceChildren(svg("tspan", {}, prefix), digits);
  label.setAttribute("font-size", String(Math.min(26, 91 / (digits.length + 0.75 * prefix.length))));
}
