import { fill, part, showWhen } from "../dom.js";

/** @type {import("../stage.js").Controller} */
export function device(root, run, signal) {
  const { min_width: minWidth, min_height: minHeight } = run.view.setup;
  const fits = () => innerWidth >= minWidth && innerHeight >= minHeight;
  const send = () => {
    if (!run.pending.length) run.act({ kind: "device", width: innerWidth, height: innerHeight });
  };
  const update = () => {
    const offer = document.fullscreenEnabled && !document.fullscreenElement;
    showWhen(root, [fits() ? "fits" : "small", offer && "windowed"]);
    fill(root, { width: innerWidth, height: innerHeight });
  };
  part(root, "continue").addEventListener("click", () => fits() && send());
  part(root, "give-up").addEventListener("click", send);
  part(root, "full-screen").addEventListener("click", () => {
    // If the browser says no, the window can still be enlarged by hand.
    document.documentElement.requestFullscreen().catch(() => {});
  });
  addEventListener("resize", update, { signal });
  document.addEventListener(
    "fullscreenchange",
    () => {
      update();
      part(root, "continue").focus();
    },
    { signal },
  );
  return update;
}
