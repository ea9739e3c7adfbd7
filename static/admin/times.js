const FORMAT = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
});

/**
 * Shows times on the reader's own clock, and keeps the server's UTC as a tooltip.
 * @param {ParentNode} root
 */
export function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent ?? "";
    time.textContent = FORMAT.format(new Date(time.dateTime));
  }
}
