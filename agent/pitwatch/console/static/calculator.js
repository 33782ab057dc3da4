// A design calculator: a model's inputs as a form, and its answer with its interval.

import { post } from "./api.js";
import { facts, field, fill, h, select, svg } from "./dom.js";
import { diagram, path } from "./drawing.js";
import { amount, number, unitText } from "./format.js";
import { live } from "./live.js";
import { levelMark } from "./marks.js";
import { accuracy, provenance } from "./model_card.js";
import { say, t } from "./words.js";

export function calculator({ bundle, card, inputs, example }) {
  const numberBox = (attributes) => h("input", { type: "number", step: "any", required: true, ...attributes });
  const boxes = inputs.map(({ name, low, high, choices }) =>
    choices
      ? select([[choices[0], t("Absent", "无")], [choices[1], t("Present", "有")]], null, { name })
      : numberBox({ name, placeholder: `${number(low, 3)} … ${number(high, 3)}` }));
  const coalfield = card.task !== "subsidence" ? [] : [
    [t("tan β of the coalfield", "主要影响角正切 tan β"), numberBox({ name: "tan_beta", value: 2, min: 0.5, max: 5 })],
    [t("Horizontal shift coefficient", "水平移动系数"), numberBox({ name: "shift_coefficient", value: 0.3, min: 0.05, max: 1 })],
  ];
  const isSimulated = card.provenance === "simulated";
  const trial = h("input", { type: "checkbox", name: "trial", required: true, checked: live.site.simulated });
  const result = h(".result", { role: "status" });
  const numbers = (elements) => Object.fromEntries(elements.map((box) => [box.name, Number(box.value)]));
  let edits = 0;

  /** An answer never stands beside inputs that it was not worked out from. */
  function forget() {
    edits += 1;
    fill(result);
  }

  async function onsubmit(event) {
    event.preventDefault();
    const asked = edits;
    const question = { bundle, inputs: numbers(boxes), allow_simulated: trial.checked, ...numbers(coalfield.map(([, box]) => box)) };
    const shown = await post("calculate", question).then((answer) => answerOf(answer, card), (error) => h("p.problem", error.message));
    if (asked === edits) fill(result, shown);
  }

  function fillExample() {
    boxes.forEach((box, at) => (box.value = number(example[at], 6)));
    forget();
  }

  return h(".calculator",
    h("form", { onsubmit, oninput: forget },
      h("p", provenance(card)), accuracy(card),
      h(".fields",
        inputs.map(({ label, unit }, at) => field(unit ? `${say(label)} (${unitText(unit)})` : say(label), boxes[at])),
        coalfield.map(([label, box]) => field(label, box))),
      h("small", t("An empty box shows the range that the model was trained on.", "空白框内显示的是模型的训练范围。")),
      isSimulated && h("label.tick", trial, t("This is a trial: the answer says nothing about a real mine", "仅作试算：结果不代表真实矿井")),
      h(".row", h("button.primary", t("Calculate", "计算")), h("button", { type: "button", onclick: fillExample }, t("Fill in an example", "填入示例")))),
    result);
}

function answerOf({ label, value, low, high, outside, parts, trough }, card) {
  const { unit, interval } = card, names = outside.map(say).join(t(", ", "、"));
  return [
    h("small", say(label)),
    h("p.figure", amount(value, unit, 3), " ", card.provenance === "simulated" && provenance(card)),
    h("p", interval
      ? t(`${100 * interval.coverage} % interval: `, `${100 * interval.coverage}% 区间：`) + `${number(low, 3)} … ${amount(high, unit, 3)}`
      : t("Too few rows were held out to give an interval.", "留出数据太少，无法给出区间。")),
    names && h("p", levelMark("warning", "", t("Outside the trained range", "超出训练范围")), ` ${names}`, t(". Do not rely on the answer or its interval.", "。结果及区间均不可靠。")),
    facts(parts.map(([name, part]) => [say(name), amount(part, unit, 3)])),
    trough && troughOf(trough, interval && [low / value, high / value]),
  ];
}

function troughOf(trough, shares) {
  const reach = trough.profile.at(-1)[0];
  const axes = {
    width: 560, height: 220, across: [-reach, reach], up: [1.1 * trough.subsidence_mm || 1, 0],
    acrossLabel: t("Distance in from the panel's edge (m)", "距开采边界的距离（m，采空区一侧为正）"), upLabel: t("Subsidence (mm)", "下沉量（mm）"),
  };
  return [
    facts([
      [t("Greatest subsidence", "最大下沉值"), [amount(trough.subsidence_mm, "mm", 3), shares && ` (${shares.map((share) => number(share * trough.subsidence_mm, 3)).join(" … ")})`]],
      [t("Radius of main influence", "主要影响半径"), amount(trough.radius_m, "m", 3)],
      [t("Greatest tilt", "最大倾斜"), amount(trough.tilt_mm_m, "mm/m", 3)],
      [t("Greatest curvature", "最大曲率"), amount(trough.curvature_mm_m2, "mm/m2", 3)],
      [t("Greatest horizontal shift", "最大水平移动"), amount(trough.shift_mm, "mm", 3)],
      [t("Greatest horizontal strain", "最大水平变形"), amount(trough.strain_mm_m, "mm/m", 3)],
    ]),
    diagram(axes, (x, y) => svg("polyline.curve", { points: path(x, y, trough.profile) })),
    h("small", t("By the probability-integral method, for a panel wide enough to subside fully.", "按概率积分法计算，适用于充分采动。")),
  ];
}
