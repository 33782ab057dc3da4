// The models that the agent runs, and the design calculators.

import { get } from "../api.js";
import { calculator } from "../calculator.js";
import { empty, fill, h, panel, refill, table } from "../dom.js";
import { amount, number } from "../format.js";
import { isLive, live } from "../live.js";
import { alarmsBySignal, levelMark, linkedReading, messageOf, titleOf, trendLink } from "../marks.js";
import { accuracy, provenance, taskName } from "../model_card.js";
import { poll } from "../poll.js";
import { basisWord, t } from "../words.js";

export function modelsPage(page) {
  const running = h(".stack"), tabs = h(".row"), form = h("div");
  fill(page, h("div", running), panel(t("Design calculators", "设计计算"), tabs, form));

  poll(running, () => get("models"), ({ bundles, latest }) => {
    refill(running, bundles.map((bundle) => bundlePanel(bundle, latest)),
      !bundles.length && panel(t("Running models", "运行中的模型"), empty(t("The site file runs no model.", "站点文件中没有模型。"))));
  }, 2000);

  function offer({ forms, problems }) {
    const isShared = (task) => forms.filter(({ card }) => card.task === task).length > 1;
    const open = (chosen) => {
      fill(tabs, forms.map((each) =>
        h("button", { onclick: () => open(each), "aria-pressed": String(each === chosen), "data-task": each.card.task },
          taskName(each.card.task), isShared(each.card.task) && ` (${each.bundle})`)));
      fill(form, problems.map((problem) => h("p.problem", problem)), chosen && calculator(chosen));
    };
    open(forms[0]);
  }
  get("calculators").then(offer, (error) => fill(form, h("p.problem", error.message)));
}

function bundlePanel({ name, card, models }, latest) {
  const alarms = alarmsBySignal();
  const row = ({ id, state, interval }) => {
    const signal = live.signals.get(id) ?? { id };
    return [
      [trendLink(id, titleOf(signal)), " ", h("span.calm", basisWord(signal.basis))],
      linkedReading(id, latest, { alarm: alarms.get(id) }),
      interval ? h(latest[id].stale ? "span.value.old" : "span.value.calm", `${number(interval[0], 3)} … ${amount(interval[1], signal.unit, 3)}`) : "—",
      stateOf(id, state),
    ];
  };
  const coverage = card?.interval ? `${100 * card.interval.coverage} % ` : "";
  return panel(card ? [taskName(card.task), " ", provenance(card)] : name,
    card && accuracy(card),
    table([t("Signal", "信号"), t("Now", "当前值"), coverage + t("interval", "区间"), t("State", "状态")], models.map(row)));
}

function stateOf(id, state) {
  if (!isLive()) return t("Unknown", "未知");
  if (!state) return levelMark("warning", "", t("Not loaded", "未加载"));
  if (state === "running") return t("Running", "运行中");
  if (state === "waiting for inputs") return t("Waiting for inputs", "等待输入");
  const fault = live.alarms.find((alarm) => alarm.signal === id && alarm.active && alarm.kind !== "limit");
  return [levelMark("warning", "", t("In doubt", "异常")), h("small", fault ? messageOf(fault) : state)];
}
