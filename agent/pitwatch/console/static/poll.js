// Keeps a part of a page up to date, and says so when it cannot.

import { h } from "./dom.js";
import { t } from "./words.js";

const OVERDUE_MS = 4000;

/**
 * Shows what `load` gives in `element`, until that leaves the page. `everyMs` may be a function.
 * Returns a function that loads at once, and drops any answer that is still on its way.
 */
export function poll(element, load, show, everyMs) {
  const flag = outdatedFlag(element);
  let timer, turn = 0;

  async function refresh() {
    clearTimeout(timer);
    const mine = ++turn;
    timer = setTimeout(flag, OVERDUE_MS, t("waiting for the server", "正在等待服务器"));
    const outcome = await load().then((answer) => ({ answer }), (error) => ({ error }));
    if (mine !== turn) return;
    clearTimeout(timer);
    if (!element.isConnected) return;
    timer = setTimeout(refresh, typeof everyMs === "function" ? everyMs() : everyMs);
    if (outcome.error) flag(outcome.error.message);
    else drawOrFlag(() => show(outcome.answer), flag);
  }

  refresh();
  return refresh;
}

/** Returns a function that marks `element` as not up to date for a reason, or with none unmarks it. */
export function outdatedFlag(element) {
  const warning = h("p.problem", { role: "alert" });
  return (problem) => {
    element.classList.toggle("outdated", Boolean(problem));
    if (!problem) return warning.remove();
    warning.textContent = t(`Not up to date: ${problem}`, `数据未更新：${problem}`);
    element.before(warning);
  };
}

/** What could not be drawn would otherwise stay as it was, and pass for the present. */
export function drawOrFlag(draw, flag) {
  try {
    draw();
    flag(null);
  } catch (error) {
    flag(error.message);
    throw error;
  }
}
