// Numbers, and times in the site's zone whatever the browser's own is.

import { t } from "./words.js";

let parts;

export function setZone(timeZone) {
  parts = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
}
setZone("UTC");

/** "2026-03-01 14:05:09" */
export const dateTime = (ms) => (Number.isFinite(ms) ? parts.format(ms) : "—");

/** How far the site's clock is ahead of UTC at that moment. */
export const zoneOffset = (ms) => Date.parse(`${dateTime(ms).replace(" ", "T")}Z`) - Math.floor(ms / 1000) * 1000;

/** The date is left out on the day of `now`. */
export function moment(ms, now) {
  const text = dateTime(ms);
  return text.startsWith(dateTime(now).slice(0, 10)) ? text.slice(11) : text.slice(0, 16);
}

/** The start of a day, given as "2026-03-01", and of those after it. */
export function startOfDay(date, daysLater = 0) {
  const asUtc = Date.parse(date) + daysLater * 86400e3;
  return asUtc - zoneOffset(asUtc - zoneOffset(asUtc));
}

export function duration(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 120) return `${seconds} ${t("s", "秒")}`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} ${t("min", "分钟")}`;
  if (seconds < 172800) return `${Math.floor(seconds / 3600)} ${t("h", "小时")}`;
  return `${Math.floor(seconds / 86400)} ${t("days", "天")}`;
}

export const ago = (ms) => t(`${duration(ms)} ago`, `${duration(ms)}前`);

/** Whole digits are never rounded away. */
export function number(value, digits = 5) {
  if (value == null) return "—";
  const isLarge = Math.abs(value) >= 10 ** (digits - 1);
  return String(isLarge ? Math.round(value) : Number(value.toPrecision(digits)));
}

/** A number and its unit stay on one line. */
export const unbroken = (text) => text.replace(/(?<=\d) (?=[%°]|(?:ppm|s|min|h|m|kN|MPa|hPa)\b)/g, "\u00a0");

export const unitText = (unit) => (unit ?? "").replace(/m3/g, "m³").replace(/m2/g, "m²");
export const amount = (value, unit, digits) =>
  value == null ? "—" : `${number(value, digits)}\u00a0${unitText(unit)}`.trim();
