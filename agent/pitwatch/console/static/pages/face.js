// The face: leg pressure along it and over time, its weighting, and the legs that need a fitter.

import { get } from "../api.js";
import { empty, facts, fill, h, panel, refill, table } from "../dom.js";
import { amount, number } from "../format.js";
import { heatMap } from "../heat_map.js";
import { live } from "../live.js";
import { alarmsBySignal, linkedReading, tag, titleOf, trendLink } from "../marks.js";
import { periodPicker } from "../period.js";
import { poll } from "../poll.js";
import { say, simulatedModel, t } from "../words.js";

const LINES = { lower: ["Lower", "下部"], middle: ["Middle", "中部"], upper: ["Upper", "上部"] };

export function facePage(page, query) {
  const refreshers = [], content = h(".stack"), sides = new Map();
  const period = periodPicker(query, [10, 60, 480, 1440, 10080], 1440, () => refreshers.forEach((refresh) => refresh()));
  fill(page, content);

  function add(face) {
    const map = heatMap(), side = h(".stack");
    const title = [titleOf(face), " ", h("small", t("highest leg pressure of each support, MPa", "各支架立柱最高压力，MPa"))];
    if (!sides.size) fill(content, period.element);
    content.append(h(".face", panel(title, map.element), side));
    refreshers.push(poll(map.element, () => get("heat-map", period.asQuery(face.id)), map.show, () => period.refreshMs(2500)));
    sides.set(face.id, side);
  }

  function show(faces) {
    if (!faces.length) {
      refill(content, empty(t("The site file describes no face. Add a [[face]] with its supports.", "站点文件中没有工作面。请添加 [[face]] 及其支架。")));
    }
    for (const face of faces) {
      if (!sides.has(face.id)) add(face);
      refill(sides.get(face.id), weightingPanel(face), legsPanel(face));
    }
  }
  poll(content, () => get("faces"), show, 1500);
}

function weightingPanel({ id, latest, lines, rated_kn }) {
  const alarms = alarmsBySignal(), valueOf = (name) => latest[`${id}.${name}`]?.value;
  const shown = (name, options) => linkedReading(`${id}.${name}`, latest, { alarm: alarms.get(`${id}.${name}`), ...options });
  const fact = (label, name, ...more) => live.signals.has(`${id}.${name}`) && [label, [shown(name), more]];
  const isOn = valueOf("weighting") > 0 && !latest[`${id}.weighting`].stale;
  const lineRow = (line) => [
    say(LINES[line] ?? [line]),
    shown(`${line}.load`, { withUnit: false, alarm: valueOf(`${line}.weighting`) > 0 && { level: "warning" } }),
    shown(`${line}.threshold`, { withUnit: false }),
    shown(`${line}.dynamic_coefficient`),
  ];
  return panel(t("Roof weighting", "顶板来压"),
    facts([
      [t("Now", "当前"), shown("weighting")],
      isOn && [t("Supports", "来压支架"), h("b", `${valueOf("weighting_from") ?? "?"}–${valueOf("weighting_to") ?? "?"}`)],
      fact(t("Dynamic coefficient", "动载系数"), "dynamic_coefficient"),
      fact(t("Last interval", "本次来压步距"), "interval"),
      fact(t("Mean interval", "平均来压步距"), "mean_interval"),
      fact(t("Peak resistance", "最大工作阻力"), "peak_resistance"),
      [t("Rated", "额定工作阻力"), amount(rated_kn, "kN")],
      fact(t("Estimated greatest", "估计最大阻力"), "predicted", live.signals.get(`${id}.predicted`)?.simulated && h("div", tag(simulatedModel()))),
    ]),
    table([t("Line", "测线"), t("Load, kN", "载荷 kN"), t("Threshold, kN", "来压判据 kN"), t("Coefficient", "动载系数")], lines.map(lineRow)));
}

function legsPanel({ gauges, flagged, unread, latest, low_set_mpa }) {
  const setting = (id) => h("span.calm", ` ${number(latest[`${id}.setting`]?.value, 3)}`);
  const none = unread.length === gauges ? "?" : 0;
  const list = (label, ids, detail) =>
    h(".legs", h("div", label, h(ids.length ? "b" : "span.calm", ids.length || none)),
      ids.length > 0 && h(".chips", ids.map((id) => trendLink(id, id, detail?.(id)))));
  const least = amount(low_set_mpa, "MPa", 3);
  return panel(t("Legs to look at", "需检查的立柱"), [
    list(t("Leaking", "漏液"), flagged.leaking),
    list(t(`Set below ${least}`, `初撑力低于 ${least}`), flagged.low_set, setting),
    list(t("Overloaded", "超载"), flagged.overloaded),
    list(t("Yielding", "安全阀开启"), flagged.yielding),
    list(t("Stuck gauge", "压力表卡滞"), flagged.stuck),
    list(t("Flickering gauge", "压力表信号不稳"), flagged.flickering),
    list(t("No reading", "无读数"), unread),
  ]);
}
