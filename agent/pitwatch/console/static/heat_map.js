// Leg pressure by support and time. Darker is heavier; colour is kept for the rated pressure.

import { timeTicks } from "./chart.js";
import { fill, h, refill } from "./dom.js";
import { colour, font, rem } from "./drawing.js";
import { amount, dateTime, number } from "./format.js";
import { trendAddress } from "./marks.js";
import { t } from "./words.js";

const NEAR_RATED = 0.95, OVER_RATED = 1.05;
const GREYS = 40;
const SHADES = [0, 0.5, 0.6, 0.7, 0.8, 0.9];
const grey = (share) => `hsl(210 5% ${Math.round(97 - 90 * share ** 3.2)}%)`;

/** So that colour does not stand alone. */
function striped(pen, level, pitch) {
  const tile = h("canvas", { width: pitch, height: pitch }), brush = tile.getContext("2d");
  brush.fillStyle = colour(level);
  brush.fillRect(0, 0, pitch, pitch);
  brush.strokeStyle = "#0008";
  brush.stroke(new Path2D(`M0 0L${pitch} ${pitch}`));
  return pen.createPattern(tile, "repeat");
}

export function heatMap() {
  const canvas = h("canvas.heat", { role: "img", "aria-label": t("Leg pressure by support and time", "各支架立柱压力随时间的变化") });
  const legend = h(".legend"), readout = h(".readout");
  let map, box;

  function draw() {
    if (!map || !canvas.isConnected) return;
    const { edges, supports, rated_mpa } = map, [start, end] = [edges[0], edges.at(-1)];
    const scale = devicePixelRatio, unit = rem() * scale;
    Object.assign(canvas, { width: canvas.clientWidth * scale, height: canvas.clientHeight * scale });
    box = { left: Math.round(2.6 * unit), width: canvas.width - 3.8 * unit, height: canvas.height - 1.6 * unit };
    const x = (ms) => Math.round(box.left + ((ms - start) / (end - start)) * box.width);
    const y = (row) => Math.round(box.height * (1 - row / supports.length));
    const pen = canvas.getContext("2d"), [warning, alarm] = [striped(pen, "warning", 9), striped(pen, "alarm", 4)];
    const greys = Array.from({ length: GREYS }, (_, step) => grey(step / GREYS)), columns = edges.map(x);
    const paint = (mpa) => {
      if (mpa == null) return null; // the hatching behind shows through
      const share = Math.max(mpa / rated_mpa, 0);
      return share >= OVER_RATED ? alarm : share >= NEAR_RATED ? warning : greys[Math.floor(share * GREYS)];
    };
    supports.forEach(({ mpa }, row) => {
      const paints = mpa.map(paint);
      for (let from = 0, to = 1; from < paints.length; to++) {
        if (paints[to] === paints[from]) continue; // neighbours of one shade are drawn as one
        if (paints[from]) {
          pen.fillStyle = paints[from];
          pen.fillRect(columns[from], y(row + 1), columns[to] - columns[from], y(row) - y(row + 1));
        }
        from = to;
      }
    });
    pen.fillStyle = colour("panel");
    pen.fillRect(0, 0, box.left, canvas.height);
    pen.fillRect(x(end), 0, canvas.width, canvas.height);
    pen.fillRect(0, y(0), canvas.width, canvas.height);
    Object.assign(pen, { fillStyle: colour("faint"), font: font(scale), textAlign: "center", textBaseline: "middle" });
    for (const [ms, text] of timeTicks(start, end, box.width / (6 * unit))) {
      pen.fillRect(x(ms), y(0), scale, 0.3 * unit);
      pen.fillText(text, x(ms), box.height + unit);
    }
    const every = [1, 2, 5, 10, 20, 50].find((each) => (each * box.height) / supports.length > 1.3 * unit) ?? 100;
    pen.textAlign = "right";
    supports.forEach(({ number }, row) => {
      if (number % every === 0) pen.fillText(number, box.left - 0.4 * unit, Math.max((y(row) + y(row + 1)) / 2, unit / 2));
    });
  }

  function cellAt({ offsetX, offsetY }) {
    if (!box) return {};
    const { edges, supports } = map;
    const ms = edges[0] + ((offsetX * devicePixelRatio - box.left) / box.width) * (edges.at(-1) - edges[0]);
    const at = edges.findIndex((edge) => edge > ms) - 1;
    const support = supports[Math.floor((1 - (offsetY * devicePixelRatio) / box.height) * supports.length)];
    return at >= 0 && support ? { support, at } : {};
  }

  function readOut(event) {
    const { support, at } = cellAt(event);
    if (!support) return;
    const name = t(`Support ${support.number}`, `${support.number} 号支架`);
    const address = `${trendAddress(...support.gauges)}&span=${map.edges.at(-1) - map.edges[0]}&end=${map.edges.at(-1)}`;
    refill(readout, `${dateTime(map.edges[at])}  ${name}  `, h("b", amount(support.mpa[at], "MPa")));
    if (event.type === "click" && event.pointerType === "mouse") location.hash = address;
    else if (event.type === "click") readout.append("  ", h("a", { href: address }, t("Open its trend", "查看趋势")));
  }

  canvas.addEventListener("pointermove", readOut);
  canvas.addEventListener("click", readOut);
  new ResizeObserver(() => canvas.width !== Math.floor(canvas.clientWidth * devicePixelRatio) && draw()).observe(canvas);

  function show(fresh) {
    map = fresh;
    const key = (background, text) => {
      const swatch = h("i.swatch");
      swatch.style.background = background;
      return h("span", swatch, text);
    };
    const stripes = (level, pitch) => `repeating-linear-gradient(45deg, #0008 0 1px, #0000 1px ${pitch}px), ${colour(level)}`;
    const mpa = (share) => number(share * map.rated_mpa, 3);
    fill(legend,
      SHADES.map((share) => key(grey(share), Math.round(share * map.rated_mpa))),
      key(stripes("warning", 6), t(`≥ ${mpa(NEAR_RATED)} at rating`, `≥ ${mpa(NEAR_RATED)} 达额定值`)),
      key(stripes("alarm", 3), t(`≥ ${mpa(OVER_RATED)} over`, `≥ ${mpa(OVER_RATED)} 超额定值`)),
      h("span", h("i.swatch.gap"), t("no reading", "无读数")));
    draw();
  }
  return { element: h("div", canvas, h(".under", legend, readout)), show };
}
