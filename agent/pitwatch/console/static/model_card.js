// Where a model came from, and how good it was on rows that it had not seen.

import { h } from "./dom.js";
import { amount, duration } from "./format.js";
import { say, t } from "./words.js";

const TASKS = {
  "goaf-temperature": ["Goaf temperature", "采空区温度"],
  "support-resistance": ["Support resistance", "支架工作阻力"],
  subsidence: ["Subsidence trough", "地表下沉盆地"],
  "gas-emission": ["Gas emission", "瓦斯涌出量"],
  "shaft-air-temperature": ["Shaft air temperature", "井底风温"],
  forecast: ["Forecast", "趋势预测"],
};

export const taskName = (task) => say(Object.hasOwn(TASKS, task) ? TASKS[task] : [task]);

export const provenance = ({ provenance }) =>
  provenance === "simulated"
    ? h("b.simulated", t("Trained on SIMULATED data", "由模拟数据训练"))
    : h("span", t("Trained on measured data", "由实测数据训练"));

export function accuracy({ metrics, unit, rows, recipe, hash, provenance, forecast }) {
  const figures = [
    metrics.rmse != null && `RMSE ${amount(metrics.rmse, unit, 3)}`,
    metrics.mae != null && `MAE ${amount(metrics.mae, unit, 3)}`,
    metrics.r2 != null && `R²\u00a0${metrics.r2.toFixed(3)}`,
  ];
  const on = provenance === "simulated" ? t("On held-out simulated rows: ", "模拟留出数据上的精度：") : t("On held-out rows: ", "留出数据上的精度：");
  return [
    h("p", on, h("b", figures.filter(Boolean).join(" · ") || "—")),
    forecast && h("p", t(`The highest value of the next ${duration(forecast.horizon_ms)}. `, `预测未来 ${duration(forecast.horizon_ms)}内的最高值。`),
      !forecast.recommended && h("b", t("Not recommended: it did not beat the plain baselines.", "不建议使用：未优于简单基线。"))),
    h("small", [recipe, rows && t(`${rows} rows`, `${rows} 行数据`), hash].filter(Boolean).join(" · ")),
  ];
}
