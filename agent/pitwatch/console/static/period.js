// Chooses the stretch of time that a page shows. Without an `end`, it follows the present.

import { h, refill } from "./dom.js";
import { dateTime, duration, startOfDay } from "./format.js";
import { now } from "./live.js";
import { t } from "./words.js";

const DAY = 86400e3, SHORTEST = 10e3;

export function periodPicker(query, minutes, usualMinutes, onChange) {
  const asked = (name) => Math.round(Number(query.get(name))) || null;
  const period = { span: asked("span") ?? usualMinutes * 60e3, end: asked("end") };
  const element = h(".row.period");
  const day = h("input", { type: "date", min: "1972-01-01", "aria-label": t("Go to a day", "查看某日"), onchange: goToDay });

  function goToDay() {
    if (day.value && day.validity.valid) set(DAY, startOfDay(day.value, 1));
  }

  function set(span, end) {
    Object.assign(period, { span: Math.max(span, SHORTEST), end: end < now() ? end : null });
    for (const [name, value] of Object.entries(period)) query[value ? "set" : "delete"](name, ...(value ? [value] : []));
    remember(query);
    draw();
    onChange();
  }

  const move = (halves) => set(period.span, Math.round((period.end ?? now()) + (halves * period.span) / 2));
  const buttons = h(".row");
  element.append(buttons, day);

  function draw() {
    const button = (label, onclick, attributes) => h("button", { onclick, ...attributes }, label);
    refill(buttons,
      minutes.map((each) => button(duration(each * 60e3), () => set(each * 60e3, period.end), { "aria-pressed": String(each * 60e3 === period.span) })),
      button("◀", () => move(-1), { "aria-label": t("Earlier", "向前") }),
      button("▶", () => move(1), { "aria-label": t("Later", "向后"), disabled: !period.end }),
      period.end && button(t(`Past, to ${dateTime(period.end).slice(0, 16)}: back to now`, `历史（至 ${dateTime(period.end).slice(0, 16)}）：回到当前`), () => set(period.span, null), { "aria-pressed": "true" }));
  }

  if (period.end >= now()) period.end = null;
  draw();
  return {
    element,
    zoom: (start, end) => set(end - start, end),
    asQuery: (of) => ({ of, span: period.span, ...(period.end && { end: period.end }) }),
    /** No more often than a column of the picture can change. */
    refreshMs: (least) => (period.end ? 60e3 : Math.min(Math.max(period.span / 2000, least), 30e3)),
  };
}

/** Keeps the address in step with the page, so that it can be bookmarked or reloaded. */
export function remember(query) {
  history.replaceState(null, "", `${location.hash.split("?")[0]}?${query}`);
}
