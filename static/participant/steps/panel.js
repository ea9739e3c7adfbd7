/** The words and numbers beside the board. The sentences themselves are in steps/planning.html. */

import { formatAmount, signClass } from "../../board/amounts.js";
import { START } from "../../board/board.js";
import { fill, part, showWhen } from "../dom.js";
import { bestNodes, praiseWord, verdictWords } from "./verdicts.js";

/** @import { PlanningSetup, Trial } from "./trial.js" */

export class Panel {
  #root;
  #setup;
  #maySkip;
  /** @type {string[]} A shaping pause may last only a second, so its verdicts outlast it. */
  #lastVerdicts = [];

  /**
   * @param {HTMLElement} root
   * @param {PlanningSetup} setup
   * @param {boolean} maySkip
   */
  constructor(root, setup, maySkip) {
    this.#root = root;
    this.#setup = setup;
    this.#maySkip = maySkip;
  }

  forgetVerdicts() {
    this.#lastVerdicts = [];
  }

  /**
   * @param {Trial} trial
   * @param {{pauseMs: number, minimumMs: number}} waits
   */
  show(trial, { pauseMs, minimumMs }) {
    const { board, trials, click_cost: fee, min_seconds: minSeconds } = this.#setup;
    const { pause, score } = trial;
    const minimum = Math.ceil(trial.phase === "ready" ? minSeconds : minimumMs / 1000);
    const secondsLeft = Math.ceil(pauseMs / 1000);
    const start = board.nodes[START];
    showWhen(this.#root, [
      ...this.#messageWords(trial),
      minSeconds > 0 && "minimum",
      minimum ? "owed" : "served",
      this.#maySkip && (pause || (trial.phase === "done" && minimum)) && "skippable",
    ]);
    fill(this.#root, {
      round: trial.round,
      rounds: trials,
      fee: formatAmount(fee, board.unit),
      fees: formatAmount(trial.fees, board.unit),
      score: typeof score === "number" ? formatAmount(score, board.unit) : "",
      minimum,
      pause: secondsLeft,
      delay: pause?.seconds ?? "",
      directions: bestNodes(pause)
        .map((node) => start.directions[start.children.indexOf(node)])
        .join(" or "),
    });
    part(this.#root, "score").className = `amount ${signClass(score ?? 0)}`;
    part(this.#root, "dial").style.setProperty("--left", String(pause ? secondsLeft / pause.seconds : 1));
    part(this.#root, "next").setAttribute("aria-disabled", String(minimum > 0));
  }

  /** @param {Trial} trial */
  #messageWords({ phase, pause, praise, score, path, may_click: mayClick }) {
    const { board, delay_rule: rule, clicks_between_moves: clicksBetweenMoves } = this.#setup;
    if (pause) {
      const verdicts = verdictWords(rule, pause);
      if (rule === "shaping") this.#lastVerdicts = verdicts;
      return ["paused", verdicts.length ? "penalty" : "wait", pause.held && "held", ...verdicts];
    }
    if (phase === "ready") this.forgetVerdicts();
    const reviewing = this.#lastVerdicts.length > 0;
    const always = [phase, ...this.#lastVerdicts, reviewing && "review", praise && praiseWord(rule, path)];
    if (phase === "done") return [...always, typeof score === "number" ? "scored" : "withheld"];
    if (phase !== "playing") return always;
    return [
      ...always,
      reviewing ? "carry-on" : mayClick ? "planning" : "moving",
      !clicksBetweenMoves && "clicks-first",
      /^\d/.test(board.nodes[path.at(-1) ?? START].directions[0]) ? "numbers" : "arrows",
    ];
  }
}
