/** Draws each of a design's boards, with example values. */

import { Board } from "../board/board.js";

for (const frame of document.querySelectorAll("[data-board]")) {
  const spec = JSON.parse(frame.getAttribute("data-board") ?? "");
  const board = new Board(spec);
  frame.append(board.element);
  board.show({ known: { ...spec.example } });
}
