/** @import { Run } from "./run.js" */

const RESIZE_SETTLES_MS = 400;

/**
 * Reports what happens to the window.
 * @param {Run} run
 */
export function watchWindow(run) {
  /** @type {number | null} */
  let leftAtMs = null;
  let resizing = 0;
  addEventListener("blur", () => {
    if (leftAtMs !== null) return;
    leftAtMs = performance.now();
    run.report({ kind: "blur" });
  });
  addEventListener("focus", () => {
    if (leftAtMs === null) return;
    run.report({ kind: "focus", away_ms: Math.round(performance.now() - leftAtMs) });
    leftAtMs = null;
  });
  document.addEventListener("fullscreenchange", () => {
    run.report({ kind: "fullscreen", on: document.fullscreenElement !== null });
  });
  addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(
      () => run.report({ kind: "resize", width: innerWidth, height: innerHeight }),
      RESIZE_SETTLES_MS,
    );
  });
  // Answers that were waiting for a full batch go before the tab can be closed.
  document.addEventListener("visibilitychange", () => run.flush());
}
