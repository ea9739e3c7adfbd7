/**
 * An amount as a participant reads it: "$24", "−$0.25".
 * @param {number} value
 * @param {string} unit
 */
export function formatAmount(value, unit) {
  const size = Math.round(Math.abs(value) * 100) / 100;
  const digits = Number.isInteger(size) ? String(size) : size.toFixed(2);
  return `${value < 0 && size > 0 ? "−" : ""}${unit}${digits}`;
}

/**
 * The class that colours an amount.
 * @param {number} value
 */
export function signClass(value) {
  return value < 0 ? "loss" : "gain";
}
