/** A key that has been silent for this long is taken as released, in case its release was missed. */
const HELD_AT_MOST_MS = 2_000;

/**
 * Calls `press` once for each deliberate press of a game key: not for a held key's repeats, nor for a
 * second key that goes down while the first is held. Shift and Caps Lock make no difference.
 * @param {string[]} keys In lower case, as `KeyboardEvent.key` names them.
 * @param {(key: string, event: KeyboardEvent) => void} press
 * @param {AbortSignal} signal
 */
export function onKeys(keys, press, signal) {
  /** @type {{code: string, seenAtMs: number} | null} */
  let held = null;
  addEventListener(
    "keydown",
    (event) => {
      // With another layout, or Shift on a digit, the key's place stands in for its name.
      const names = [event.key, event.code.replace(/^(Key|Digit)/, "")].map((name) => name.toLowerCase());
      const key = names.slice(0, /^[a-z]$/.test(names[0]) ? 1 : 2).find((name) => keys.includes(name));
      if (!key || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (held && held.code !== event.code && event.timeStamp - held.seenAtMs < HELD_AT_MOST_MS) return;
      held = { code: event.code, seenAtMs: event.timeStamp };
      if (!event.repeat) press(key, event);
    },
    { signal },
  );
  addEventListener(
    "keyup",
    (event) => {
      if (held?.code === event.code) held = null;
    },
    { signal },
  );
}

/**
 * Calls `press` for Space, wherever Space means nothing else.
 * @param {() => void} press
 * @param {AbortSignal} signal
 */
export function onSpace(press, signal) {
  addEventListener(
    "keydown",
    (event) => {
      const taken =
        event.defaultPrevented || (event.target instanceof Element && event.target.closest("button, a"));
      if (event.key !== " " || taken) return;
      event.preventDefault();
      press();
    },
    { signal },
  );
}

/** Keeps a held Enter or Space, or a double click, from pressing a button on the next screen too. */
export function ignoreEchoes() {
  addEventListener(
    "keydown",
    (event) => {
      const typing = event.target instanceof Element && event.target.matches("textarea, input[type=text]");
      if (event.repeat && !typing && (event.key === "Enter" || event.key === " ")) swallow(event);
    },
    true,
  );
  addEventListener(
    "click",
    (event) => {
      if (event.detail === 2 && event.target instanceof Element && event.target.closest("button"))
        swallow(event);
    },
    true,
  );
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}
