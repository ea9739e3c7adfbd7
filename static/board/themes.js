import { drawMap, drawWeb } from "./scenery.js";

/** Each theme's artwork and words. `turns` says whether the traveller faces where it is going. */
export const THEMES = {
  web: { traveller: "spider", place: "node", turns: false, drawScenery: drawWeb },
  flight: { traveller: "plane", place: "place", turns: true, drawScenery: drawMap },
};
