/**
 * A quiz or a survey. What has been filled in survives a reload.
 * @type {import("../stage.js").Controller}
 */
export function form(root, run) {
  const element = /** @type {HTMLFormElement} */ (root.querySelector("form"));
  const fields = /** @type {HTMLInputElement[]} */ ([...element.querySelectorAll("input, textarea")]);
  const { screen } = run.view;
  const answers = () => {
    const given = fields.filter((field) => (field.type === "radio" ? field.checked : field.value.trim()));
    return Object.fromEntries(given.map((field) => [field.dataset.question, field.value]));
  };

  const draft = new Map(Object.entries(run.drafts.all().get(screen) ?? {}));
  for (const field of fields) {
    const answer = draft.get(field.dataset.question ?? "");
    if (answer === undefined) continue;
    if (field.type === "radio") field.checked = field.value === answer;
    else field.value = answer;
  }

  element.addEventListener("input", () => run.drafts.put(screen, answers()));
  element.addEventListener("keydown", (event) => {
    // Enter in a field would hand in the whole form, and could cost an attempt at the quiz.
    if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
  });
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!run.pending.length) run.act({ kind: "answer", answers: answers() });
  });
}
