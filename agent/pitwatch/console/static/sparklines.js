// The last minutes of a signal, small enough for a row. Those in view are fetched together.

import { get } from "./api.js";
import { svg } from "./dom.js";

const FRESH_MS = 4000, TOO_OLD_MS = 15000, MOST_AT_ONCE = 50;
const WIDTH = 100, HEIGHT = 40;
const known = new Map(), wanted = new Set();
let isFetching = false;

async function fetchWanted() {
  const ids = [...wanted].slice(0, MOST_AT_ONCE), at = performance.now();
  const found = await get("sparklines", { of: ids.join(",") }).catch(() => ({}));
  for (const id of ids) known.set(id, { at, highs: found[id]?.high ?? [], lows: found[id]?.low ?? [] });
  wanted.clear();
  isFetching = false;
}

export function sparkline(id, limit) {
  const { at = -Infinity, highs, lows } = known.get(id) ?? {}, age = performance.now() - at;
  if (age > FRESH_MS) {
    wanted.add(id);
    if (!isFetching) setTimeout(fetchWanted, 50);
    isFetching = true;
  }
  const values = age > TOO_OLD_MS ? [] : [...highs, ...lows].filter((value) => value != null);
  if (!values.length) return null;
  const [least, most] = [Math.min, Math.max].map((end) => end(...values, limit ?? values[0]));
  const y = (value) => (HEIGHT - 3 - ((HEIGHT - 6) * (value - least)) / (most - least || 1)).toFixed(1);
  const stroke = (high, index) => {
    const x = ((WIDTH * (index + 0.5)) / highs.length).toFixed(1);
    const isFalling = (highs[index + 1] ?? high) < (highs[index - 1] ?? high);
    const [first, last] = isFalling ? [high, lows[index]] : [lows[index], high];
    return high == null ? "" : `${highs[index - 1] == null ? "M" : "L"}${x} ${y(first)}V${y(last)}`;
  };
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    limit != null && svg("line", { x1: 0, x2: WIDTH, y1: y(limit), y2: y(limit) }),
    svg("path", { d: highs.map(stroke).join("") }));
}
