// How a level, a value and a place are shown on every page. Colour never stands alone.

import { h } from "./dom.js";
import { ago, amount } from "./format.js";
import { awaits, isStanding, latestOf, live, now } from "./live.js";
import { codeWord, levelWord, qualityWords, say, t } from "./words.js";

const CLOCKS_DIFFER_MS = 60e3;
export const SHAPES = { warning: "◆", alarm: "▲", critical: "■" };

export const levelClass = (level) => (Object.hasOwn(SHAPES, level) ? level : "warning");

/** `look` is "unanswered" (it flashes), "past" (hollow) or nothing. */
export const levelMark = (level, look = "", text = levelWord(level)) =>
  h(`span.mark.${levelClass(level)}.${look}`, `${SHAPES[levelClass(level)]}\u00a0${text}`);

export const alarmMark = (alarm) =>
  levelMark(alarm.level, !isStanding(alarm) ? "past" : awaits(alarm) ? "unanswered" : "");

export const tag = (text) => h("span.tag", text);
export const trendAddress = (...ids) => `#trends?${new URLSearchParams(ids.map((id) => ["signal", id]))}`;
export const trendLink = (id, ...content) =>
  h("a", { href: trendAddress(id) }, content.length ? content : id);

export const titleOf = (signal) => (signal.name ? `${signal.id} · ${signal.name}` : signal.id);
export const describe = (signal) => `${titleOf(signal)} · ${say(signal.quantity)}`;
export const messageOf = (event) => t(event.message, event.message_zh);
export const actionOf = (event) => t(event.action, event.action_zh);
export const noteOf = (event) => t(`${event.by}: ${event.why}`, `${event.by}：${event.why}`);

const bySignal = new WeakMap();

/** The worst standing limit alarm of each signal. */
export function alarmsBySignal() {
  if (!bySignal.has(live.alarms)) {
    const standing = live.alarms.filter((alarm) => isStanding(alarm) && alarm.kind === "limit");
    bySignal.set(live.alarms, new Map(standing.reverse().map((alarm) => [alarm.signal, alarm])));
  }
  return bySignal.get(live.alarms);
}

/** The store lags behind the events, and a value from before an alarm must not stand beside it as "now". */
export function latestSince(alarm) {
  const latest = latestOf(alarm.signal);
  const isOvertaken = alarm.kind === "limit" && latest?.ts < alarm.ts && alarm.ts < now() + CLOCKS_DIFFER_MS;
  return isOvertaken && !latest.stale ? null : latest;
}

/** A signal's present value, in the colour of its alarm. */
export function presentReading(id) {
  const alarm = alarmsBySignal().get(id), latest = latestOf(id);
  const isAwaited = latest === undefined || (alarm && latest && !latestSince(alarm));
  if (!isAwaited) return reading(id, latest, { alarm });
  return alarm ? levelMark(alarm.level) : h("span.calm", "…");
}

/** Why a latest value is not to be taken as the present one, or else nothing. */
function doubt(latest) {
  if (!latest) return t("no reading", "无读数");
  return latest.stale ? ago(now() - latest.ts) : qualityWords(latest.quality);
}

/** What a value of a coded signal, such as a stage, stands for. */
export function codeText(signal, value) {
  const code = signal?.codes?.[value];
  return code && (Array.isArray(code) ? say(code) : codeWord(code));
}

/** A latest value. One that is old or doubtful says so. */
export function reading(id, latest, { withUnit = true, alarm = null } = {}) {
  const signal = live.signals.get(id);
  const digits = signal?.basis === "measured" ? 7 : 3;
  const text = codeText(signal, latest?.value) ?? amount(latest?.value, withUnit ? signal?.unit : "", digits);
  const value = h(`span.value.${latest?.stale ? "old" : ""}`, alarm ? levelMark(alarm.level, "", text) : text);
  return [value, doubt(latest) && h("small.doubt", doubt(latest))].filter(Boolean);
}

/** A signal's latest value as a link to its trend; nothing if the site has no such signal. */
export function linkedReading(id, values, options) {
  if (!live.signals.has(id)) return null;
  const value = values[id];
  const isUnavailable = value?.quality === "unavailable" && !value.stale;
  return trendLink(id, isUnavailable || !value ? h("span.calm", { title: doubt(value) }, "—") : reading(id, value, options));
}
