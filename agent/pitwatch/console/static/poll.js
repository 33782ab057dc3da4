// Keeps a part of a page up to date, and says so when it cannot.

import { h } from "./dom.js";
import { t } from "./words.js";

const OVERDUE_MS = 4000;

/**
 * Shows what `load` gives in `element`, until that leaves the page. `everyMs` may be a function.
 * Returns a function that loads at once, and drops any answer that is still on its way.
 */
export function poll(element, load, show, everyMs) {
  const warning = h("p.problem", { role: "alert" });
  let timer, turn = 0;

  function flag(problem) {
    element.classList.toggle("outdated", Boolean(problem));
    warning.textContent = `${t("Not up to date", "数据未更新")}: ${problem}`;
    if (problem) element.before(warning);
    else warning.remove();
  }

  async function refresh() {
    clearTimeout(timer);
    const mine = ++turn;
    timer = setTimeout(flag, OVERDUE_MS, t("waiting for the server", "正在等待服务器"));
    const outcome = await load().then((answer) => ({ answer }), (error) => ({ error }));
    if (mine !== turn) return;
    clearTimeout(timer);
    if (!element.isConnected) return;
    timer = setTimeout(refresh, typeof everyMs === "function" ? everyMs() : everyMs);
    flag(outcome.error?.message);
    if (!outcome.error) show(outcome.answer);
  }

  refresh();
  return refresh;
}
