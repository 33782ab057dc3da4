// One signal against time. Lines are grey; only limits have colour.

import { h, refill } from "./dom.js";
import { colour, font, rem } from "./drawing.js";
import { amount, dateTime, duration, number, zoneOffset } from "./format.js";
import { codeText, levelMark } from "./marks.js";
import { levelWord, qualityWords, say, t } from "./words.js";

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const TIME_STEPS = [
  ...[1, 5, 15, 30].flatMap((each) => [each * SECOND, each * MINUTE]),
  2 * MINUTE, 10 * MINUTE, ...[1, 2, 3, 6, 12].map((each) => each * HOUR),
  ...[1, 2, 5, 10, 30, 60].map((each) => each * DAY),
].sort((one, other) => one - other);

/** Ticks on round times of the site's clock, at most `most` of them. */
export function timeTicks(start, end, most) {
  const step = TIME_STEPS.find((each) => (end - start) / each <= most) ?? TIME_STEPS.at(-1);
  const found = [];
  for (let local = Math.ceil((start + zoneOffset(start)) / step) * step; local <= end + zoneOffset(end); local += step) {
    const ms = local - zoneOffset(local - zoneOffset(start));
    const text = dateTime(ms), isMidnight = text.endsWith("00:00:00");
    found.push([ms, isMidnight || step >= DAY ? text.slice(5, 10) : text.slice(11, step < MINUTE ? 19 : 16)]);
  }
  return found;
}

/** `onZoom(start, end)` follows a drag across it. Returns its element, and `show(trend)`. */
export function chart(signal, heightRem, onZoom) {
  const canvas = h(".chart"), legend = h(".legend"), readout = h(".readout");
  let plot, trend;
  const size = () => ({ width: canvas.clientWidth, height: Math.round(heightRem * rem()) });
  const valueText = (value) => codeText(signal, value) ?? amount(value, signal.unit, signal.basis === "measured" ? 7 : 4);

  function create(data) {
    const isModelled = ["estimated", "forecast"].includes(signal.basis);
    const line = {
      stroke: colour("ink"),
      width: 1.4,
      dash: isModelled ? [7, 3] : [],
      paths: signal.basis === "derived" ? uPlot.paths.stepped({ align: 1 }) : undefined,
      points: { show: false, filter: loners, size: 4, fill: colour("ink") },
    };
    const edge = { stroke: "#0000", points: { show: false } };
    const axis = { font: font(), stroke: colour("faint"), grid: { stroke: "#d2d5d7", width: 1 }, ticks: { show: false } };
    const times = (u) => timeTicks(trend.start, trend.end, u.width / (6 * rem()));
    const watcher = new ResizeObserver(() => {
      if (canvas.isConnected) return plot.setSize(size());
      watcher.disconnect();
      plot.destroy();
    });
    plot = new uPlot({
      ...size(),
      ms: 1,
      legend: { show: false },
      padding: [rem(), rem() * 1.5, 0, 0],
      cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 8 }, sync: { key: "trends", filters: { pub: (type) => type !== "mousedown" && type !== "mouseup" } } },
      scales: { x: { time: false, range: () => [trend.start, trend.end] }, y: { range: valueRange } },
      axes: [
        { ...axis, size: 1.9 * rem(), splits: (u) => times(u).map(([ms]) => ms), values: (u) => times(u).map(([, text]) => text) },
        { ...axis, size: 3.8 * rem(), space: 1.9 * rem(), values: (_, splits) => splits.map((value) => (signal.codes && !signal.codes[value] ? "" : number(value))) },
      ],
      series: [{}, edge, edge, line, { ...line, width: 0.6 }],
      bands: [{ series: [1, 2], fill: "#5c6b7a40" }, { series: [3, 4], fill: "#191c1f66" }],
      hooks: { draw: [drawLimits, drawMarks], setCursor: [readOut], setSelect: [zoom] },
    }, data, canvas);
    watcher.observe(canvas);
  }

  /** The limits are always in view, so that the distance to them can be seen. */
  function valueRange(_, low, high) {
    const limits = trend.limits.map((limit) => limit.value).filter((value) => value != null);
    const all = [low, high, ...limits, ...(signal.codes ? [0, signal.codes.length - 1] : [])].filter((value) => value != null);
    if (!all.length) return [0, 1];
    const [least, most] = [Math.min(...all), Math.max(...all)];
    const margin = 0.1 * (most - least || Math.abs(most) || 1);
    return [least - margin, most + margin];
  }

  function drawLimits({ ctx, bbox, valToPos }) {
    ctx.save();
    ctx.font = font(devicePixelRatio);
    ctx.textAlign = "left";
    ctx.textBaseline = "bottom";
    const rule = (value, level, width, dash) => {
      const y = valToPos(value, "y", true);
      Object.assign(ctx, { strokeStyle: level === "warning" ? "#b89400" : colour(level), lineWidth: width * devicePixelRatio });
      ctx.setLineDash(dash);
      ctx.stroke(new Path2D(`M${bbox.left} ${y}h${bbox.width}`));
      return y;
    };
    let before = null;
    for (const { level, value, clear } of trend.limits.filter((limit) => limit.value != null)) {
      if (hasOwnClearLine({ clear }, trend.limits)) rule(clear, level, 1, [3, 5]);
      const y = rule(value, level, 1.5, []), text = `${levelWord(level)} · ${valueText(value)}`;
      const isCrowded = before && Math.abs(before.y - y) < rem() * devicePixelRatio;
      const x = (isCrowded ? before.end : bbox.left) + 8 * devicePixelRatio;
      ctx.fillStyle = colour("ink");
      ctx.fillText(text, x, y - 2);
      before = { y, end: x + ctx.measureText(text).width };
    }
    ctx.restore();
  }

  function drawMarks({ ctx, bbox, valToPos }) {
    const tall = 0.5 * rem() * devicePixelRatio;
    ctx.fillStyle = colour("lost");
    for (const [ms] of trend.marks) ctx.fillRect(valToPos(ms, "x", true) - 1, bbox.top + bbox.height - tall, 3, tall);
  }

  function readOut({ cursor: { idx: at } }) {
    if (at == null || at >= trend.ts.length) return refill(readout);
    const { ts, low, high, interval, marks } = trend;
    const remark = marks.find(([ms]) => ms === ts[at]);
    const span = low[at] === high[at] ? valueText(high[at]) : `${number(low[at])} … ${valueText(high[at])}`;
    refill(readout, `${dateTime(ts[at])}  `, h("b", span),
      interval?.low[at] != null && ` (${number(interval.low[at], 3)} … ${number(interval.high[at], 3)})`,
      remark && ` ${qualityWords(remark[1])}`);
  }

  function zoom(u) {
    const { left, width } = u.select;
    u.setSelect({ left: 0, width: 0 }, false);
    if (width) onZoom(Math.round(u.posToVal(left, "x")), Math.round(u.posToVal(left + width, "x")));
  }

  function show(fresh) {
    trend = fresh;
    const nothing = trend.ts.map(() => null);
    const data = [trend.ts, trend.interval?.high ?? nothing, trend.interval?.low ?? nothing, trend.high, trend.low];
    if (plot) plot.setData(data);
    else create(data);
    refill(legend, legendOf(trend, valueText));
  }
  return { element: h("div", canvas, h(".under", legend, readout)), show };
}

const hasOwnClearLine = ({ clear }, limits) => clear != null && !limits.some(({ value }) => value === clear);

/** A reading between two gaps has no line to stand on. */
function loners(plot, series) {
  const values = plot.data[series];
  return [...values.keys()].filter((at) => values[at] != null && values[at - 1] == null && values[at + 1] == null);
}

function legendOf({ ts, high, limits, interval, marks, bucket_ms }, valueText) {
  const peak = high.reduce((best, value, at) => (value != null && (best < 0 || value > high[best]) ? at : best), -1);
  const remarks = [...new Set(marks.flatMap(([, quality]) => quality.split("+")))].join("+");
  return [
    peak < 0 ? h("b", t("No readings in this period", "此时段内无读数"))
      : [t("Highest ", "最高 "), h("b", valueText(high[peak])), ` ${dateTime(ts[peak]).slice(5)}`],
    bucket_ms > 0 && t(`Least and greatest of each ${duration(bucket_ms)}`, `每 ${duration(bucket_ms)}的最小值与最大值`),
    interval && [h("i.swatch.band"), t(`${100 * interval.coverage} % interval`, `${100 * interval.coverage}% 区间`)],
    remarks && [h("i.swatch.remark"), qualityWords(remarks)],
    limits.some((limit) => hasOwnClearLine(limit, limits)) && t("┄ clears", "┄ 解除值"),
    ...limits.filter((limit) => limit.value == null).map((limit) => [levelMark(limit.level, "past"), " ", say(limit.condition)]),
    ...new Set(limits.map((limit) => limit.clause)),
  ].filter(Boolean).map((item) => h("span", [item]));
}
