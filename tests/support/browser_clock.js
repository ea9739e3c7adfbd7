// Runs before the page's own scripts. The page's time then stands still until a test calls skipTime,
// so a busy machine changes nothing.
(() => {
  let nowMs = 0;
  performance.now = () => nowMs;
  Object.defineProperty(Event.prototype, "timeStamp", { get: () => nowMs });

  const realFrame = requestAnimationFrame;
  window.requestAnimationFrame = (callback) => realFrame(() => callback(nowMs));

  const timers = new Map();
  const [realSet, realClear] = [setTimeout, clearTimeout];
  window.clearTimeout = (id) => {
    timers.delete(id);
    realClear(id);
  };
  window.setTimeout = (callback, delayMs) => {
    if (!delayMs) return realSet(callback);
    const id = realSet(() => {});
    timers.set(id, { callback, dueMs: nowMs + delayMs });
    return id;
  };

  window.skipTime = (ms) => {
    nowMs += ms;
    for (const [id, { callback, dueMs }] of [...timers]) {
      if (dueMs <= nowMs && timers.delete(id)) callback();
    }
  };
})();
