// Every text stands in both languages where it is used, so that neither can be forgotten.

let language = "en";

export function setLanguage(chosen) {
  language = chosen === "zh" ? "zh" : "en";
  document.documentElement.lang = t("en", "zh-CN");
}

export const t = (en, zh) => (language === "zh" ? (zh ?? en) : en);
export const say = (words) => (words ? t(...words) : "");
const named = (names) => (key) => (Object.hasOwn(names, key) ? say(names[key]) : (key ?? ""));

export const levelWord = named({
  warning: ["Warning", "预警"],
  alarm: ["Alarm", "报警"],
  critical: ["Critical", "危急"],
});

export const stateWord = named({
  normal: ["Normal", "正常"],
  unacknowledged: ["Unacknowledged", "未确认"],
  acknowledged: ["Acknowledged", "已确认"],
  returned_unacknowledged: ["Returned, unacknowledged", "已恢复，未确认"],
  latched_unacknowledged: ["Latched, unacknowledged", "已锁存，未确认"],
  latched: ["Latched", "已锁存"],
  shelved: ["Shelved", "已搁置"],
  out_of_service: ["Out of service", "已停用"],
});

export const basisWord = named({
  measured: ["measured", "实测"],
  derived: ["derived", "计算值"],
  estimated: ["estimated", "模型估计"],
  forecast: ["forecast", "模型预测"],
});

export const EVENT_TYPES = {
  raised: ["Raised", "发生"],
  escalated: ["Escalated", "升级"],
  deescalated: ["De-escalated", "降级"],
  cleared: ["Cleared", "解除"],
  acknowledged: ["Acknowledged", "确认"],
  latched: ["Latched", "锁存"],
  updated: ["Updated", "更新"],
  recurred: ["Recurred", "再次发生"],
  shelved: ["Shelved", "搁置"],
  unshelved: ["Unshelved", "取消搁置"],
  out_of_service: ["Out of service", "停用"],
  in_service: ["In service", "恢复使用"],
  calibration_started: ["Calibration started", "开始调校"],
  calibration_ended: ["Calibration ended", "调校结束"],
  retired: ["Retired", "不再监测"],
  refused: ["Refused", "命令被拒绝"],
  model_changed: ["Model changed", "模型变更"],
  settings_changed: ["Settings changed", "设置变更"],
  seq_skipped: ["Numbers skipped", "序号跳跃"],
  reloaded: ["Reloaded", "重新加载"],
};
export const typeWord = named(EVENT_TYPES);

const qualityWord = named({
  fault: ["fault", "故障"],
  over_range: ["over range", "超量程"],
  calibration: ["calibration", "调校"],
  history: ["from a log", "历史数据"],
  uncertain: ["uncertain", "不确定"],
  bad_time: ["bad time", "时间错误"],
  retained: ["retained", "保留值"],
  invalid: ["invalid", "无效"],
  out_of_range: ["impossible", "不可能的值"],
  late: ["late", "迟到"],
  off_clock: ["wrong clock", "时钟偏差"],
  extrapolated: ["outside trained range", "超出训练范围"],
  unavailable: ["unavailable", "不可用"],
  unsynced: ["unsynchronised", "未同步"],
});
export const qualityWords = (quality) =>
  !quality || quality === "good" ? "" : quality.split("+").map(qualityWord).join(t(", ", "，"));

export const simulatedModel = () => t("model trained on simulated data", "模型由模拟数据训练");

/** The values of coded signals. */
export const codeWord = named({
  cooling: ["Cooling", "散热带"],
  oxidation: ["Oxidation", "氧化带"],
  suffocation: ["Suffocation", "窒息带"],
  inert: ["Inert", "缺氧不爆"],
  lean: ["Too lean", "低于爆炸下限"],
  "explosive-if-air-added": ["Explosive if air is added", "混入空气可爆"],
  explosive: ["Explosive", "可爆"],
  normal: ["Normal", "正常"],
  rich: ["Nitrogen-rich", "富氮"],
  diluted: ["Diluted by nitrogen", "被氮气稀释"],
  none: ["No weighting", "未来压"],
  weighting: ["Weighting", "来压"],
  severe: ["Severe weighting", "强烈来压"],
});
