// The goaf: stations by distance, with their zones, gases, ratios, stage and explosibility.

import { get } from "../api.js";
import { empty, facts, fill, h, refill, svg, table } from "../dom.js";
import { diagram, path } from "../drawing.js";
import { ago, number, unitText } from "../format.js";
import { live, now } from "../live.js";
import { SHAPES, alarmsBySignal, levelClass, levelMark, linkedReading, tag, titleOf } from "../marks.js";
import { poll } from "../poll.js";
import { codeWord, say, simulatedModel, t } from "../words.js";

const GASES = { o2: "O₂", ch4: "CH₄", co2: "CO₂", co: "CO", h2: "H₂", c2h4: "C₂H₄", c2h6: "C₂H₆", c2h2: "C₂H₂", n2: "N₂" };
const RATIOS = {
  graham: ["Graham", "格雷厄姆指数"],
  young: ["Young", "Young 指数"],
  jones_trickett: ["Jones–Trickett", "特里克特比"],
  co_co2: ["CO/CO₂"],
  c2h4_c2h6: ["C₂H₄/C₂H₆"],
  co_make: ["CO make", "CO 生成量"],
};
const EXPLOSIBILITY_LEVELS = { explosive: "critical", "explosive-if-air-added": "warning" };

export function goafPage(page) {
  const content = h(".stack");
  fill(page, content);
  let answer, chosenId;

  function show(fresh) {
    answer = fresh;
    if (!answer.goafs.length) {
      return refill(content, empty(t("The site file describes no goaf station. Add a [[station]] for each beam tube.", "站点文件中没有采空区测点。请为每根束管添加 [[station]]。")));
    }
    if (content.children.length !== answer.goafs.length || !content.querySelector(".goaf")) {
      fill(content, answer.goafs.map(() => h(".goaf", h(".panel"), h(".panel"), h(".panel"), h(".panel"))));
    }
    answer.goafs.forEach((goaf, at) => {
      const stations = goaf.stations.map((station) => withValues(station, answer))
        .sort((one, other) => (one.distance ?? Infinity) - (other.distance ?? Infinity));
      const chosen = stations.find((station) => station.id === chosenId) ?? nearestToExplosive(stations);
      const parts = [profile(goaf, stations), coward(stations, chosen, answer.air_o2), summary(goaf, answer), stationTable(stations, chosen, answer.latest)];
      parts.forEach((part, index) => refill(content.children[at].children[index], part));
    });
  }

  content.addEventListener("pointerdown", ({ target }) => {
    const id = !target.closest("a") && target.closest("[data-station]")?.dataset.station;
    if (!id) return;
    chosenId = id;
    show(answer);
  });
  poll(content, () => get("goaf"), show, 1000);
}

/** Only fresh values are placed on a diagram. */
function withValues(station, { latest }) {
  const idOf = (name) => station.inputs[name]?.signal ?? `${station.id}.${name}`;
  const fresh = (name) => {
    const last = latest[idOf(name)], { scale = 1, offset = 0 } = station.inputs[name] ?? {};
    return last?.value == null || last.stale ? null : last.value * scale + offset;
  };
  const coded = (name) => live.signals.get(idOf(name))?.codes[latest[idOf(name)]?.value];
  const stage = station.stages[latest[idOf("stage")]?.value - 1];
  const distance = latest[idOf("distance")]?.value * (station.inputs.distance?.scale ?? 1);
  return { ...station, idOf, fresh, coded, stage, distance: Number.isFinite(distance) ? distance : station.fixed_distance };
}

function nearestToExplosive(stations) {
  const danger = (station) => 1000 * ["explosive-if-air-added", "explosive"].indexOf(station.coded("explosibility")) + (station.fresh("fuel") ?? -1);
  return stations.reduce((worst, station) => (danger(station) > danger(worst) ? station : worst));
}

function dot(station, x, y, level, isChosen, isNamed = true) {
  return svg(`g.dot.${level ? levelClass(level) : ""}.${isChosen ? "chosen" : ""}`, { "data-station": station.id },
    svg("title", station.id),
    level ? svg("text.shape.middle", { x, y: y + 6 }, SHAPES[level]) : svg("circle", { cx: x, cy: y, r: 4.5 }),
    isNamed && svg("text", { x: x + 9, y: y - 5 }, station.id));
}

function profile(goaf, stations) {
  const placed = stations.filter((station) => station.distance != null && station.fresh("o2") != null);
  const far = Math.ceil(Math.max(50, ...placed.map((station) => station.distance * 1.1)) / 10) * 10;
  const bands = [["cooling", 22, goaf.cooling_above], ["oxidation", goaf.cooling_above, goaf.suffocation_below], ["suffocation", goaf.suffocation_below, 0]];
  return [
    h("h2", t("Zones", "三带分布"), " ", goaf.id && h("small", titleOf(goaf))),
    diagram({ width: 640, height: 300, across: [0, far], up: [0, 22], acrossLabel: t("Distance behind the face (m)", "距工作面距离（m）"), upLabel: "O₂ (%)" }, (x, y) => [
      bands.map(([zone, high, low]) => [
        zone === "oxidation" && svg("rect.zone", { x: x(0), width: x(far) - x(0), y: y(high), height: y(low) - y(high) }),
        svg(zone === "cooling" ? "text.right.note" : "text.note", { x: zone === "cooling" ? x(far) - 6 : x(0) + 6, y: y(low) - 7 }, codeWord(zone)),
      ]),
      placed.map((station) => dot(station, x(station.distance), y(Math.min(station.fresh("o2"), 22)), station.stage?.level)),
    ]),
    leftOut(stations, placed),
  ];
}

function leftOut(stations, placed) {
  const ids = stations.filter((station) => !placed.includes(station)).map((station) => station.id).join(", ");
  return ids && h("small", t(`Not shown, for want of fresh values: ${ids}`, `无最新数据，未显示：${ids}`));
}

/** Each mixture has its own triangle. The chosen station's is drawn. */
function coward(stations, chosen, airO2) {
  const placed = stations.filter((station) => station.fresh("fuel") != null && station.fresh("o2") != null);
  const [lower, upper, nose, noseO2] = ["lower_limit", "upper_limit", "nose_fuel", "nose_o2"].map(chosen.fresh);
  const far = Math.min(100, Math.ceil(Math.max(20, (upper ?? 0) * 1.2, ...placed.map((station) => station.fresh("fuel") * 1.15)) / 5) * 5);
  const air = (fuel) => [fuel, airO2 * (1 - fuel / 100)];
  const inert = Math.min(far, (nose * airO2) / (airO2 - noseO2));
  const inertEnd = [inert, airO2 - ((airO2 - noseO2) * inert) / nose];
  return [
    h("h2", t("Coward diagram", "科瓦德爆炸三角形"), " ", h("small", t(`triangle of ${chosen.id}; press a row for another`, `${chosen.id} 的三角形；点击表格行可切换`))),
    diagram({ width: 480, height: 300, across: [0, far], up: [0, 22], acrossLabel: t("Combustible gases (%)", "可燃气体总量（%）"), upLabel: "O₂ (%)" }, (x, y) => [
      svg("polyline.rule", { points: path(x, y, [air(0), air(far)]) }),
      nose != null && [
        svg("polygon.zone", { points: path(x, y, [[nose, noseO2], air(upper), air(far), [far, 0], inertEnd]) }),
        svg("polygon.triangle", { points: path(x, y, [air(lower), air(upper), [nose, noseO2]]) }),
        svg("polyline.rule", { points: path(x, y, [[0, noseO2], [nose, noseO2]]) }),
        svg("text.note.middle", { x: x((lower + upper + nose) / 3), y: y(17) }, codeWord("explosive")),
        svg("text.note.right", { x: x(far) - 6, y: y(9) }, codeWord("explosive-if-air-added")),
        svg("text.note.right", { x: x(nose) - 6, y: y(noseO2) - 5 }, t("Lean", "浓度不足")),
        svg("text.note", { x: x(nose), y: y(1) }, codeWord("inert")),
      ],
      placed.map((station) => {
        const level = EXPLOSIBILITY_LEVELS[station.coded("explosibility")];
        return dot(station, x(station.fresh("fuel")), y(Math.min(station.fresh("o2"), 22)), level, station === chosen, station === chosen || Boolean(level));
      }),
    ]),
    leftOut(stations, placed),
  ];
}

function summary(goaf, { latest, barometers }) {
  const alarms = alarmsBySignal();
  const fact = (label, id) => live.signals.has(id) && [label, linkedReading(id, latest, { alarm: alarms.get(id) })];
  return [h("h2", t("Advance and weather", "推进速度与气压")), facts([
    fact(t("Oxidation zone from", "氧化带起点"), `${goaf.id}.oxidation_from`),
    fact(t("Oxidation zone to", "氧化带终点"), `${goaf.id}.oxidation_to`),
    fact(t("Advance rate", "推进速度"), `${goaf.id}.advance_rate`),
    fact(t("Least safe rate", "最小安全推进速度"), `${goaf.id}.least_advance`),
    fact(t("Margin", "裕量"), `${goaf.id}.advance_margin`),
    ...barometers.flatMap(({ id, pressure }) => [
      fact(t("Barometer", "大气压力"), pressure),
      fact(t("Falling by", "气压下降速率"), `${id}.fall`),
      fact(t("Goaf outflow", "采空区气体涌出"), `${id}.outflow`),
    ]),
  ])];
}

const cautionsOf = (station) => [
  station.fresh("tube_leak") > 0 && t("tube may leak", "束管疑似漏气"),
  station.fresh("nitrogen") > 0 && codeWord(station.coded("nitrogen")),
  station.fresh("stand_in") > 0 && t("estimate stands in for the thermocouple", "估计值代替热电偶"),
].filter(Boolean);

function stationTable(stations, chosen, latest) {
  const alarms = alarmsBySignal();
  const columns = [
    ["thermocouple", t("Measured", "实测温度")],
    ["temperature", t("Estimated", "估计温度")],
    ...Object.entries(GASES),
    ...Object.entries(RATIOS).map(([name, label]) => [name, say(label)]),
  ].map(([name, label]) => {
    const signals = stations.map((station) => live.signals.get(station.idOf(name))).filter(Boolean);
    const units = new Set(signals.map((signal) => signal.unit));
    return { name, label, signals, unit: units.size === 1 ? [...units][0] : null };
  }).filter((column) => column.signals.length);
  const isSimulated = (column) => column.signals.some((signal) => signal.simulated);
  const headings = [
    t("Station", "测点"), [t("Distance", "距离"), h("small", "m")], t("Stage", "阶段"), t("Zone", "分带"), t("Explosibility", "爆炸性"),
    ...columns.map((column) => [column.label, isSimulated(column) && "*", h("small", unitText(column.unit) || "\u00a0")]),
    t("Sampled", "采样"),
    t("Caution", "提示"),
  ];
  const row = (station) => {
    const state = (name, level) => linkedReading(station.idOf(name), latest, { alarm: level && { level } });
    const sample = latest[station.idOf("o2")] ?? latest[station.idOf(Object.keys(station.inputs)[0])];
    return h("tr", { "data-station": station.id, "aria-selected": String(station === chosen) }, [
      h("b", { title: station.name }, station.id),
      number(station.distance, 4),
      state("stage", station.stage?.level),
      state("zone"),
      state("explosibility", EXPLOSIBILITY_LEVELS[station.coded("explosibility")]),
      ...columns.map(({ name, unit }) => linkedReading(station.idOf(name), latest, { withUnit: unit == null, alarm: alarms.get(station.idOf(name)) })),
      sample ? h("small", ago(now() - sample.ts)) : t("never", "无"),
      cautionsOf(station).map(tag),
    ].map((content) => h("td", [content])));
  };
  const actions = stations.filter((station) => station.stage?.action);
  return [
    actions.map(({ id, stage }) => h("p", levelMark(stage.level, "", `${id} ${say(stage.name)}`), " → ", h("b", say(stage.action)))),
    table(headings, stations.map(row)),
    h("p.cautions", stations.map((station) => cautionsOf(station).map((caution) => [tag(`${station.id} ${caution}`), " "]))),
    h("small", t("— cannot be computed from this sample.", "— 表示该气样无法计算此项。"), columns.some(isSimulated) && `  * ${simulatedModel()}`),
  ];
}
