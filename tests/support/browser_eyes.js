// What a participant can see. One call waits and looks, which keeps a study of 2,000 actions quick.
window.lookWhen = async (selector, patienceMs) => {
  await new Promise((resolve, reject) => {
    const patience = AbortSignal.timeout(patienceMs);
    patience.onabort = () => reject(new Error(`Never saw ${selector} in: ${document.body.innerText}`));
    const check = () => {
      if (!document.querySelector(selector)) return;
      observer.disconnect();
      resolve();
    };
    const observer = new MutationObserver(check);
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    check();
  });
  const stage = document.querySelector("main");
  const all = (wanted) => [...stage.querySelectorAll(wanted)];
  const shown = (wanted) => all(wanted).find((element) => element.checkVisibility())?.textContent ?? null;
  const word = stage.querySelector("[data-part=word]");
  const { scrollWidth, scrollHeight } = document.documentElement;
  return JSON.stringify({
    ...stage.dataset,
    phase: stage.querySelector("[data-phase]")?.dataset.phase ?? null,
    round: shown("[data-fill=round]"),
    fees: shown("[data-fill=fees]"),
    score: shown("[data-part=score]"),
    minimum: shown("dd [data-fill=minimum]"),
    pause: shown("[data-fill=pause]"),
    delay: shown("[data-fill=delay]"),
    message: stage.querySelector(".message")?.innerText ?? null,
    known: Object.fromEntries(
      all(".game [data-node].revealed").map((node) => [node.dataset.node, node.textContent]),
    ),
    clickable: all(".game [data-node].covered.inviting").map((node) => Number(node.dataset.node)),
    walked: all(".game [data-node].walked").map((node) => Number(node.dataset.node)),
    highlighted: all(".game [data-node].highlighted").map((node) => Number(node.dataset.node)),
    moves: Object.fromEntries(
      all(".game .arrow").map((arrow) => [arrow.dataset.move, arrow.ariaLabel.split(" ")[1]]),
    ),
    word: word && !word.hidden ? [word.textContent, word.dataset.ink] : null,
    progress: document.querySelector("progress").value,
    scrolls: scrollWidth > innerWidth || scrollHeight > innerHeight,
  });
};

window.centreOf = (selector) => {
  const element = document.querySelector(selector);
  element.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
};
