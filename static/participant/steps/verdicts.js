/** Which of the sentences in steps/planning.html say what a delay rule made of an action. */

/** @import { Pause } from "./trial.js" */

/**
 * @param {string | null} rule
 * @param {Pause} pause
 * @returns {string[]}
 */
export function verdictWords(rule, { verdict, held }) {
  if (rule === "shaping") {
    return [
      "shaping",
      verdict.too_little ? "too-little" : "enough",
      verdict.too_much ? "too-much" : "no-waste",
      verdict.best_move ? "best-move" : "worse-move",
    ];
  }
  if (rule === "action") return ["other-way"];
  if (rule !== "meta") return [];
  if (!verdict.best_clicks?.length) return ["time-to-stop"];
  if (held?.kind === "move") return ["too-soon"];
  return verdict.should_stop ? ["other-node", "or-stop"] : ["other-node"];
}

/**
 * The nodes that would have been a best choice.
 * @param {Pause | null} pause
 */
export function bestNodes(pause) {
  return pause?.verdict.best_clicks ?? pause?.verdict.best_moves ?? [];
}

/**
 * @param {string | null} rule
 * @param {number[]} path
 */
export function praiseWord(rule, path) {
  if (!path.length) return "good-click";
  return rule === "meta" ? "good-stop" : "good-move";
}
