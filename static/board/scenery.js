/** What lies behind the nodes. It is drawn to fit the tree, and is the same every time. */

import { distance, NODE_RADIUS, towards } from "./geometry.js";
import { at, svg } from "./svg.js";

/** @import { Frame, Point } from "./geometry.js" */

const TURN = 2 * Math.PI;

/**
 * A number from 0 to 1 that looks random, to keep the drawing from looking ruled.
 * @param {number} seed
 */
function wobble(seed) {
  return Math.abs(Math.sin(seed * 12.9898 + 1) * 43758.5453) % 1;
}

/**
 * An orb web around the start, which fades as it goes out.
 * @param {Point[]} points
 * @param {Frame} frame
 */
export function drawWeb(points, frame) {
  const hub = points[0];
  const reach = Math.max(frame.width / 2, ...points.map((point) => distance(hub, point))) * 1.35;
  const spokes = Array.from(
    { length: 16 },
    (_, spoke) => ((spoke + (spoke % 4 ? wobble(spoke) / 3 - 1 / 6 : 0)) * TURN) / 16,
  );
  const web = svg("g", { class: "silk" });
  web.append(
    svg("path", {
      d: spokes.map((angle) => `M${at(hub)}L${at(towards(hub, angle, 3 * reach))}`).join(""),
      opacity: 0.2,
    }),
  );
  const rings = 11;
  for (let ring = 1; ring <= rings; ring++) {
    const radius = (reach * (ring + 0.4)) / rings;
    const knots = spokes.map((angle, spoke) =>
      towards(hub, angle, radius + (wobble(ring * 31 + spoke) * reach) / 50),
    );
    const threads = spokes.map((angle, spoke) => {
      const sag = towards(hub, angle + TURN / 32, radius * 0.91);
      return `Q${at(sag)} ${at(knots[(spoke + 1) % knots.length])}`;
    });
    web.append(svg("path", { d: `M${at(knots[0])}${threads.join("")}`, opacity: 0.36 - ring * 0.024 }));
    for (const [spoke, { x, y }] of knots.entries()) {
      if (wobble(ring * 17 + spoke * 5) > 0.88)
        web.append(svg("circle", { class: "dew", cx: x, cy: y, r: reach / 150 }));
    }
  }
  return web;
}

/**
 * A smooth, uneven outline around a point.
 * @param {Point} centre
 * @param {number} radius
 * @param {number} seed
 */
function coast(centre, radius, seed) {
  const capes = Array.from({ length: 9 }, (_, cape) =>
    towards(centre, (cape / 9 + wobble(seed)) * TURN, radius + 17 * wobble(seed * 9 + cape)),
  );
  const bays = capes.map((cape, index) => {
    const next = capes[(index + 1) % capes.length];
    return { x: (cape.x + next.x) / 2, y: (cape.y + next.y) / 2 };
  });
  return `M${at(bays[bays.length - 1])}${capes.map((cape, index) => `Q${at(cape)} ${at(bays[index])}`).join("")}Z`;
}

/**
 * A sea chart with an island under each node.
 * @param {Point[]} points
 * @param {Frame} frame
 */
export function drawMap(points, frame) {
  const size = Math.max(frame.width, frame.height);
  const centre = { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
  const cell = size / 5.24;
  const lines = [];
  const waves = [];
  for (let row = -6.5; row < 7; row++) {
    lines.push(`M${at({ x: centre.x - 2 * size, y: centre.y + row * cell })}h${4 * size}`);
    lines.push(`M${at({ x: centre.x + row * cell, y: centre.y - 2 * size })}v${4 * size}`);
    for (let column = -6; column < 7; column++) {
      const seed = row * 13 + column * 7;
      const place = {
        x: centre.x + (column + wobble(seed) / 2 - 0.4) * cell,
        y: centre.y + (row + 0.3 + wobble(seed + 3) / 2) * cell,
      };
      if (points.every((point) => distance(point, place) > 72))
        waves.push(`M${at(place)}q5 -6 10 0q5 6 10 0q5 -6 10 0`);
    }
  }
  /** @param {number} radius */
  const islands = (radius) => points.map((point, node) => coast(point, radius, node + 1)).join("");
  return svg(
    "g",
    {},
    svg("path", { class: "graticule", d: lines.join("") }),
    svg("path", { class: "waves", d: waves.join("") }),
    svg("path", { class: "shallows", d: islands(NODE_RADIUS + 15) }),
    svg("path", { class: "land", d: islands(NODE_RADIUS + 3) }),
  );
}
