// The front page: every alarm that is not normal, worst first.

import { commandButton } from "../command.js";
import { empty, fill, h, refill } from "../dom.js";
import { ago, amount, duration, moment, unbroken } from "../format.js";
import { awaits, isQuiet, isStanding, knowsEveryAlarm, live, mayOperate, now } from "../live.js";
import { actionOf, alarmMark, latestSince, levelClass, messageOf, noteOf, reading, tag, titleOf, trendLink } from "../marks.js";
import { sparkline } from "../sparklines.js";
import { basisWord, say, stateWord, t } from "../words.js";

const VIEWS = {
  all: [["All", "全部"], (alarm) => !isQuiet(alarm)],
  unacknowledged: [["Unacknowledged", "未确认"], awaits],
  quiet: [["Shelved, out of service, calibrating", "搁置、停用、调校"], isQuiet],
};
const MOST_AT_ONCE = 500, BUILT_AT_ONCE = 25;

export function alarmsPage(page, query) {
  const view = Object.hasOwn(VIEWS, query.get("show")) ? query.get("show") : "all";
  const search = h("input", { type: "search", placeholder: t("Filter by place or text", "按地点或内容筛选"), oninput: update });
  const tabs = h(".tabs"), bulk = h(".end"), note = h("div"), calibrations = h(".alarm-list");
  const list = alarmList();
  fill(page, h(".row", tabs, search, bulk), headings(), list.element, calibrations, note);

  function update() {
    if (!live.picture) return;
    const words = search.value.trim().toLowerCase();
    const inView = live.alarms.filter(VIEWS[view][1]);
    const shown = !words ? inView : inView.filter((alarm) => `${alarm.alarm} ${messageOf(alarm)}`.toLowerCase().includes(words));
    const calibrating = live.picture.calibrating;
    refill(tabs, Object.entries(VIEWS).map(([id, [name, includes]]) => {
      const count = live.alarms.filter(includes).length + (id === "quiet" ? calibrating.length : 0);
      return h("a", { href: `#alarms?show=${id}`, "aria-current": id === view && "true" }, `${say(name)} (${count})`);
    }));
    const answerable = shown.filter(awaits), count = answerable.length;
    const label = count > MOST_AT_ONCE
      ? t(`Acknowledge the first ${MOST_AT_ONCE}`, `确认前 ${MOST_AT_ONCE} 条`)
      : t(`Acknowledge these ${count}`, `确认这 ${count} 条`);
    refill(bulk, mayOperate() && count > 1 && commandButton("acknowledge", answerable.slice(0, MOST_AT_ONCE), label));
    list.show(shown);
    refill(calibrations, view === "quiet" && calibrating.map(calibrationRow));
    const hidden = inView.length - shown.length;
    const isEmpty = !inView.length && !calibrations.firstChild;
    refill(note,
      hidden > 0 && empty(t(`The filter hides ${hidden}.`, `筛选条件隐藏了 ${hidden} 条。`)),
      isEmpty && empty(knowsEveryAlarm() ? t("Nothing here.", "无。") : t("Unknown: alarms are not reaching this page.", "未知：本页面收不到报警。")));
  }
  return update;
}

export function headings() {
  const names = [
    t("Level", "级别"), t("Place, and what to do", "地点与处置措施"), t("Value now", "当前值"), t("Last 10 min", "近 10 分钟"),
    t("Limit", "限值"), t("Since", "持续时间"), "",
  ];
  return h(".alarm-row.headings", names.map((name, at) => h(at === 3 ? ".spark" : "div", name)));
}

/** The list grows as it is scrolled, and only rows near the screen move, so that thousands cost little. */
export function alarmList() {
  const list = h(".alarm-list"), more = h("p.empty", { hidden: true }), byElement = new WeakMap();
  const watcher = new IntersectionObserver((changes) => changes.forEach(onSight), { root: document.querySelector("main"), rootMargin: "30% 0px" });
  let rows = new Map(), all = [], room = BUILT_AT_ONCE, mayAct;

  function onSight({ target, isIntersecting }) {
    if (target !== more) return byElement.get(target).setInView(isIntersecting);
    if (!isIntersecting) return;
    room += BUILT_AT_ONCE;
    show(all);
    watcher.unobserve(more); // so as to be told again, if it is still in sight
    watcher.observe(more);
  }

  function add(alarm) {
    const row = alarmRow(alarm);
    byElement.set(row.element, row);
    watcher.observe(row.element);
    return row;
  }

  function show(alarms) {
    if (mayAct !== mayOperate()) rows.clear();
    [all, mayAct] = [alarms, mayOperate()];
    const before = rows, rest = alarms.length - room;
    rows = new Map(alarms.slice(0, room).map((alarm) => [alarm, before.get(alarm) ?? add(alarm)]));
    const wanted = new Set([...rows.values()].map((row) => row.element));
    for (const child of [...list.children].filter((each) => !wanted.has(each))) {
      watcher.unobserve(child);
      child.remove();
    }
    let next = list.firstChild;
    for (const row of rows.values()) {
      if (row.element === next) next = next.nextSibling;
      else list.insertBefore(row.element, next);
      row.refresh();
    }
    more.hidden = rest <= 0;
    refill(more, t(`${rest} more`, `另有 ${rest} 条`));
  }

  watcher.observe(more);
  return { element: h("div", list, more), show };
}

function alarmRow(alarm) {
  const look = `${levelClass(alarm.level)}.${isStanding(alarm) ? "standing" : ""}.${awaits(alarm) ? "awaiting" : ""}`;
  const signal = isOwn(alarm) ? live.signals.get(alarm.signal) : undefined;
  const moving = { value: h(".now"), spark: h(".spark"), age: h("b") };
  const element = h(`.alarm-row.${look}`, { "data-alarm": alarm.alarm }, rowCells(alarm, signal, moving));
  let isInView = true;

  function refresh() {
    if (!isInView) return;
    refill(moving.age, duration(now() - alarm.since));
    refill(moving.value, presentValue(alarm));
    if (signal && !signal.codes) refill(moving.spark, sparkline(signal.id, alarm.limit));
  }

  function setInView(isNear) {
    isInView = isNear;
    refresh();
  }
  return { element, refresh, setInView };
}

const isOwn = (alarm) => alarm.site === live.site.id;

function rowCells(alarm, signal, { value, spark, age }) {
  const title = signal?.name ? `${signal.id} (${signal.name})` : alarm.signal;
  const message = messageOf(alarm);
  const isTitled = signal && [": ", "："].some((colon) => message.startsWith(title + colon));
  const { answer } = alarm;
  return [
    h(".level", alarmMark(alarm), h("small.state", stateWord(alarm.state))),
    h(".what",
      h("div", signal && h("b.place", trendLink(signal.id, titleOf(signal))), " ",
        unbroken(isTitled ? message.slice(title.length + 1).trim() : message)),
      actionOf(alarm) && alarm.active && h(".action", "→ ", actionOf(alarm)),
      answer && h("small.answer", `✓ ${moment(Date.parse(answer.time), now())} ${noteOf(answer)}`),
      alarm.until && h("small.answer", untilWords(Date.parse(alarm.until)))),
    value,
    spark,
    h(".limit", alarm.limit != null && !signal?.codes && h("b", { "data-label": t("Limit ", "限值 ") }, amount(alarm.limit, alarm.unit, 7)), alarm.clause && h("small", alarm.clause),
      alarm.clears && !signal?.codes && h("small", say(alarm.clears))),
    h(".since", age, h("small", moment(alarm.since, now()))),
    h(".buttons", isOwn(alarm) && mayOperate() && actionsFor(alarm, signal).map((action) => commandButton(action, [alarm]))),
  ];
}

function presentValue(alarm) {
  if (!alarm.signal) return [];
  const basis = alarm.basis === "measured" ? basisWord(alarm.basis) : tag(basisWord(alarm.basis));
  const latest = isOwn(alarm) && latestSince(alarm);
  if (!latest) {
    const wasKnown = alarm.value != null;
    return [h("span.value", amount(alarm.value, alarm.unit)), wasKnown && h("small", basis, t(", at the event", "，事件发生时"))];
  }
  return [reading(alarm.signal, latest), h("small", basis, !latest.stale && alarm.basis !== "derived" && [" · ", h("time", ago(now() - latest.ts))])];
}

function actionsFor(alarm, signal) {
  if (alarm.state === "shelved") return ["unshelve"];
  if (alarm.state === "out_of_service") return ["in_service"];
  const maySilence = alarm.active && !(alarm.kind === "limit" && signal?.statutory);
  return [
    awaits(alarm) && "acknowledge",
    alarm.state === "latched" && "reset",
    maySilence && "shelve",
    maySilence && alarm.kind === "fault" && !awaits(alarm) && "out_of_service",
  ].filter(Boolean);
}

const untilWords = (ms) => t(`until ${moment(ms, now())}`, `至 ${moment(ms, now())}`);

function calibrationRow({ sensor, order }) {
  const signal = live.signals.get(sensor) ?? { id: sensor };
  return h(".alarm-row", { "data-sensor": sensor },
    h(".level", tag(t("Calibrating", "调校中"))),
    h(".what", h("b.place", trendLink(sensor, titleOf(signal))),
      order && [h("small.answer", `✓ ${noteOf(order)}`), h("small.answer", untilWords(Date.parse(order.until)))]),
    h(".now"), h(".spark"), h(".limit"),
    h(".since", order && h("small", moment(Date.parse(order.time), now()))),
    h(".buttons", mayOperate() && commandButton("end_calibration", [signal])));
}
