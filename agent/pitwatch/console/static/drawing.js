// What the hand-drawn diagrams share: axes, and the page's own colours and size of type.

import { svg } from "./dom.js";
import { number } from "./format.js";

const style = () => getComputedStyle(document.documentElement);
export const colour = (name) => style().getPropertyValue(`--${name}`);
export const rem = () => parseFloat(style().fontSize);
export const font = (scale = 1) => `${Math.round(0.85 * rem() * scale)}px ${style().fontFamily}`;

function ticks([from, to]) {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = [1, 2, 5, 10].find((each) => (high - low) / (each * power) <= 8) * power;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

/** `draw(x, y)` gives the content, from functions that place a value on each axis. */
export function diagram({ width, height, across, up, acrossLabel, upLabel }, draw) {
  const [left, right, top, bottom] = [52, width - 14, 22, height - 40];
  const scale = ([from, to], start, end) => (value) =>
    Math.round(10 * (start + ((value - from) / (to - from)) * (end - start))) / 10;
  const [x, y] = [scale(across, left, right), scale(up, bottom, top)];
  return svg("svg.diagram", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${upLabel} / ${acrossLabel}` },
    svg("rect.ground", { x: left, y: top, width: right - left, height: bottom - top }),
    ticks(across).map((value) => [
      svg("line.grid", { x1: x(value), x2: x(value), y1: top, y2: bottom }),
      svg("text.middle", { x: x(value), y: bottom + 16 }, number(value)),
    ]),
    ticks(up).map((value) => [
      svg("line.grid", { x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text.right", { x: left - 6, y: y(value) + 4 }, number(value)),
    ]),
    svg("text.middle", { x: (left + right) / 2, y: height - 5 }, acrossLabel),
    svg("text", { x: left, y: 14 }, upLabel),
    draw(x, y));
}

export const path = (x, y, points) => points.map(([across, up]) => `${x(across)},${y(up)}`).join(" ");
