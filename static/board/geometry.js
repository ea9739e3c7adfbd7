/** Where things go on a board, in units in which the two closest nodes are 100 apart. */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{x: number, y: number, width: number, height: number}} Frame */

export const NODE_RADIUS = 33;
const SPACING = 100;
const MARGIN = 62;
const SMALLEST_FRAME = 400;

/**
 * @param {Point} a
 * @param {Point} b
 */
export function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/**
 * The direction from one point to another, in radians clockwise from the right.
 * @param {Point} from
 * @param {Point} to
 */
export function bearing(from, to) {
  return Math.atan2(to.y - from.y, to.x - from.x);
}

/**
 * @param {Point} from
 * @param {number} radians
 * @param {number} length
 * @returns {Point}
 */
export function towards(from, radians, length) {
  return { x: from.x + Math.cos(radians) * length, y: from.y + Math.sin(radians) * length };
}

/**
 * The nodes' places in board units.
 * @param {Point[]} nodes
 * @returns {Point[]}
 */
export function spread(nodes) {
  const gaps = nodes.flatMap((node, index) => nodes.slice(0, index).map((other) => distance(node, other)));
  const closest = gaps.reduce((least, gap) => (gap > 0 && gap < least ? gap : least), Infinity);
  return nodes.map(({ x, y }) => ({ x: (x * SPACING) / closest, y: (y * SPACING) / closest }));
}

/**
 * The rectangle that holds every node, with room around it.
 * @param {Point[]} points
 * @returns {Frame}
 */
export function frameAround(points) {
  /** @param {number[]} values */
  const span = (values) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const size = Math.max(high - low + 2 * Math.max(MARGIN, (high - low) / 20), SMALLEST_FRAME);
    return [(low + high - size) / 2, size];
  };
  const [x, width] = span(points.map((point) => point.x));
  const [y, height] = span(points.map((point) => point.y));
  return { x, y, width, height };
}

/**
 * How many times too small a board's parts are to be read in the smallest window; at least 1.
 * @param {Frame} frame
 */
export function crowding({ width, height }) {
  return Math.max(1, width / 1000, height / 800);
}

/**
 * @param {Point} a
 * @param {Point} b
 */
export function midway(a, b) {
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 };
}

/**
 * The distance from a point to the nearest of some others.
 * @param {Point} point
 * @param {Point[]} others
 */
export function clearance(point, others) {
  return Math.min(...others.filter((other) => other !== point).map((other) => distance(point, other)));
}
