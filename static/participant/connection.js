/** @import { Reply } from "./protocol.js" */

const TIMEOUT_MS = 12_000;
const SLOW_MS = 2_500;
const FIRST_RETRY_MS = 300;
const LONGEST_RETRY_MS = 5_000;

/**
 * @typedef {object} ConnectionListener
 * @property {(trouble: "slow" | "lost" | null) => void} trouble
 * @property {(offlineMs: number) => void} reconnected
 */

/**
 * Asks until the server itself answers, whether it accepts or refuses.
 * @param {string} url
 * @param {object | null} body Null makes it a GET.
 * @param {ConnectionListener} listener
 * @returns {Promise<Reply>}
 */
export async function ask(url, body, listener) {
  const began = performance.now();
  const slow = setTimeout(() => listener.trouble("slow"), SLOW_MS);
  for (let failures = 0; ; failures++) {
    const reply = await attempt(url, body);
    clearTimeout(slow);
    listener.trouble(reply ? null : "lost");
    if (reply) {
      if (failures) listener.reconnected(Math.round(performance.now() - began));
      return reply;
    }
    // The random part keeps a whole class from coming back at the same instant.
    await backOff(Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2));
  }
}

/**
 * @param {string} url
 * @param {object | null} body
 * @returns {Promise<Reply | null>} Null if it is worth trying again.
 */
async function attempt(url, body) {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  try {
    const response = await fetch(url, {
      ...(body && post),
      cache: "no-store",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status >= 500 || response.status === 429) return null;
    // A proxy or a Wi-Fi sign-in page may answer in the server's place.
    const reply = await response.json();
    return reply.view || reply.error?.code ? reply : null;
  } catch {
    return null;
  }
}

/**
 * Waits for `ms`, or until the network is back.
 * @param {number} ms
 */
function backOff(ms) {
  return new Promise((resolve) => {
    const wake = () => {
      removeEventListener("online", wake);
      resolve(undefined);
    };
    addEventListener("online", wake);
    setTimeout(wake, ms);
  });
}
