/**
 * While the page has an element with `data-refresh-seconds`, fetches the page again that often and swaps in
 * each element that has `data-live` and an id.
 */

import { localiseTimes } from "./times.js";

// However large the study, one open page takes at most this share of a server thread.
const BUSIEST_SHARE = 0.05;
const FOCUSABLE = "a, button, input, [tabindex]";

const warning = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });

export async function keepFresh() {
  let tookMs = 0;
  for (let everyMs = interval(); everyMs; everyMs = interval()) {
    const restMs = Math.min(tookMs / BUSIEST_SHARE, 6 * everyMs);
    await new Promise((resolve) => setTimeout(resolve, Math.max(everyMs, restMs)));
    if (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    const began = performance.now();
    await refresh();
    tookMs = performance.now() - began;
  }
}

function interval() {
  const seconds = document.querySelector("[data-refresh-seconds]")?.getAttribute("data-refresh-seconds");
  return Number(seconds ?? 0) * 1000;
}

async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(60_000) });
    if (response.redirected) return warn("You have been signed out. Reload the page to sign in again.");
    if (!response.ok) return warn("The server reports an error. Trying again.");
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    localiseTimes(page);
    for (const fresh of page.querySelectorAll("[data-live]")) swap(document.getElementById(fresh.id), fresh);
    warning.remove();
  } catch {
    warn("The server does not answer. Trying again.");
  }
}

/**
 * Keeps the keyboard's place, and how far each table is scrolled.
 * @param {Element | null} old
 * @param {Element} fresh
 */
function swap(old, fresh) {
  if (!old) return;
  const before = [...old.querySelectorAll(FOCUSABLE)];
  const focused = document.activeElement ? before.indexOf(document.activeElement) : -1;
  const scrolled = [...old.querySelectorAll(".table-wrap")].map((table) => table.scrollLeft);
  old.replaceWith(fresh);
  fresh.querySelectorAll(".table-wrap").forEach((table, index) => {
    table.scrollLeft = scrolled[index] ?? 0;
  });
  const successor = fresh.querySelectorAll(FOCUSABLE)[focused];
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/** @param {string} cause */
function warn(cause) {
  warning.textContent = `This page is out of date. ${cause}`;
  if (!warning.isConnected) document.querySelector("main")?.prepend(warning);
}
