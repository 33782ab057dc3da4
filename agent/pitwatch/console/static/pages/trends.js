// Chosen signals against time, one above another, beside a list of every point.

import { get } from "../api.js";
import { chart } from "../chart.js";
import { commandButton } from "../command.js";
import { empty, fill, h, refill, select } from "../dom.js";
import { live, mayOperate } from "../live.js";
import { describe, presentReading, tag } from "../marks.js";
import { periodPicker, remember } from "../period.js";
import { poll } from "../poll.js";
import { basisWord, say, simulatedModel, t } from "../words.js";

const MOST_CHARTS = 6, MOST_LISTED = 60;

export function trendsPage(page, query) {
  const known = query.getAll("signal").filter((id) => live.signals.has(id));
  let chosen = known.length ? known.slice(0, MOST_CHARTS) : firstToShow(), doubtful = null, listed = [], cards = [], refreshers = [];
  const period = periodPicker(query, [10, 60, 480, 1440, 10080, 43200], 60, () => refreshers.forEach((refresh) => refresh()));
  const charts = h(".charts"), list = h(".points");
  const search = h("input", { type: "search", placeholder: t("Find a point", "查找测点"), oninput: showList });
  const only = select(
    [["", t("All signals", "全部信号")], ["measured", t("Sensors", "传感器")], ["doubtful", t("Sensors with no good reading", "无有效读数的传感器")], ["modelled", t("Estimates and forecasts", "估计值与预测值")]],
    query.get("only"), { onchange: () => { doubtful = null; showList(); lookForDoubtful(); }, "aria-label": t("Show", "显示") });
  fill(page, h("aside.panel", search, only, list), h(".stack", period.element, charts));

  function choose(ids) {
    chosen = ids.slice(-MOST_CHARTS);
    query.delete("signal");
    for (const id of chosen) query.append("signal", id);
    remember(query);
    showCharts();
    showList();
  }

  const toggle = (id) => choose(chosen.includes(id) ? chosen.filter((each) => each !== id) : [...chosen, id]);

  function showCharts() {
    cards = chosen.map((id) => trendCard(live.signals.get(id), period, [30, 19, 12][chosen.length - 1] ?? 10, () => toggle(id)));
    fill(charts, cards.map((card) => card.element), !cards.length && empty(t("Choose a point from the list.", "请从列表中选择测点。")));
    refreshers = cards.map((card) => card.start());
  }

  function showList() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const isWanted = {
      measured: (signal) => signal.basis === "measured",
      doubtful: (signal) => doubtful?.has(signal.id),
      modelled: (signal) => ["estimated", "forecast"].includes(signal.basis),
    }[only.value];
    const found = live.site.signals.filter((signal) =>
      (!isWanted || isWanted(signal)) && words.every((word) => describe(signal).toLowerCase().includes(word)));
    listed = found.slice(0, MOST_LISTED);
    const rest = found.length - listed.length, isAwaited = only.value === "doubtful" && !doubtful;
    refill(list, listed.map(pointRow), !found.length && empty(isAwaited ? "…" : t("None.", "无。")),
      rest > 0 && empty(t(`${rest} more: search for them`, `另有 ${rest} 个，请搜索`)));
    update();
  }

  function update() {
    listed.forEach(({ id }, at) => refill(list.children[at].lastChild, presentReading(id)));
    for (const card of cards) card.update();
  }

  function showDoubtful(ids) {
    if (!ids) return;
    doubtful = new Set(ids);
    showList();
  }

  const pointRow = ({ id, name, quantity, basis, simulated }) =>
    h("button.point", { onclick: () => toggle(id), "aria-pressed": String(chosen.includes(id)), "data-signal": id },
      h("span", h("b", id), h("small", [name, say(quantity), basis !== "measured" && basisWord(basis), simulated && simulatedModel()].filter(Boolean).join(" · "))), h("span.now"));

  showCharts();
  showList();
  const lookForDoubtful = poll(list, async () => only.value === "doubtful" && get("doubtful"), showDoubtful, 2000);
  return update;
}

function firstToShow() {
  const sensors = live.site.signals.filter((signal) => signal.basis === "measured").map((signal) => signal.id);
  const alarmed = live.alarms.map((alarm) => alarm.signal).filter((id) => live.signals.has(id));
  return [...new Set([...alarmed, ...sensors.slice(0, 3)])].slice(0, 3);
}

function trendCard(signal, period, heightRem, onClose) {
  const drawing = chart(signal, heightRem, period.zoom), value = h(".now"), buttons = h(".row.end");
  const element = h("section.panel.trend", { "data-signal": signal.id },
    h(".row", h("h2", describe(signal)), signal.basis !== "measured" && tag(basisWord(signal.basis)),
      signal.simulated && tag(simulatedModel()), value, buttons),
    drawing.element);

  // The value is the present one, however seldom the period that is drawn needs drawing again.
  function update() {
    refill(value, h("small", t("Now", "当前")), presentReading(signal.id));
    refill(buttons,
      signal.basis === "measured" && mayOperate() && commandButton("calibrate", [signal]),
      h("button", { onclick: onClose, "aria-label": t("Remove", "移除") }, "✕"));
  }
  const start = () => poll(drawing.element, () => get("trend", period.asQuery(signal.id)), drawing.show, () => period.refreshMs(1000));
  return { element, update, start };
}
