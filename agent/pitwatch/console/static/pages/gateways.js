// This gateway's health, and the others on the same broker with their alarms.

import { post } from "../api.js";
import { empty, fill, h, panel, refill, table } from "../dom.js";
import { ago, duration } from "../format.js";
import { awaits, isLost, isStanding, live, mayOperate, now } from "../live.js";
import { levelMark } from "../marks.js";
import { say, t } from "../words.js";
import { alarmList, headings } from "./alarms.js";

export function gatewaysPage(page) {
  const summary = h("div"), lists = h("div");
  fill(page, panel(t("Gateways on this broker", "同一 MQTT 服务器上的网关"), summary), lists);
  const sections = new Map();

  return () => {
    const { gateways } = live.picture;
    const names = [
      t("Site", "站点"), t("State", "状态"), t("Last heartbeat", "最后心跳"), t("Running for", "运行时间"),
      t("Sensors", "传感器"), t("Blind", "失效"), t("Active alarms", "当前报警"),
      t("Unacknowledged", "未确认"), t("Missed here", "漏收"),
    ];
    const isAlone = gateways.length < 2;
    refill(summary, table(names, gateways.map(summaryRow)),
      mayOperate() && gateways.some((gateway) => gateway.losses.length) &&
        h(".row.end", h("button", { onclick: () => post("missed-seen") }, t("I have seen what was missed", "已知悉漏收情况"))),
      isAlone && empty(t("No other gateway has been heard on this broker.", "此 MQTT 服务器上未发现其他网关。")));
    for (const site of new Set([...sections.keys(), ...live.elsewhere.map((alarm) => alarm.site)])) {
      if (!sections.has(site)) {
        const list = alarmList();
        const hint = t("acknowledge on its own console", "请在该站点的控制台上确认");
        sections.set(site, { list, element: h("section", h("h2", `${site} `, h("small", hint)), headings(), list.element) });
        lists.append(sections.get(site).element);
      }
      const { list, element } = sections.get(site);
      const alarms = live.elsewhere.filter((alarm) => alarm.site === site);
      element.hidden = !alarms.length;
      element.classList.toggle("outdated", Boolean(gateways.find((each) => each.site === site)?.trouble));
      list.show(alarms);
    }
  };
}

function summaryRow({ site, trouble, heartbeat, losses, unseen }) {
  const isOwn = site === live.site.id;
  const alarms = isOwn ? live.alarms : live.elsewhere.filter((alarm) => alarm.site === site);
  const standing = alarms.filter(isStanding);
  const isCutOff = isLost() || !live.isConnected;
  const state = isCutOff ? t("Unknown", "未知")
    : trouble ? [levelMark("alarm", "", t("Lost", "失联")), h("small", say(trouble))]
    : heartbeat.state === "degraded" ? [levelMark("warning", "", t("Degraded", "异常")), heartbeat.problems.map((each) => h("small", each))]
    : t("Online", "在线");
  const known = (value) => (isCutOff || trouble || value == null ? "?" : value);
  const none = unseen ? "?" : known(0);
  return [
    [h("b", site), isOwn && h("small", t("this console's", "本站"))],
    state,
    heartbeat?.heard ? ago(now() - heartbeat.heard) : "—",
    known(heartbeat && duration(heartbeat.uptime_s * 1000)),
    known(heartbeat?.sensors),
    known(heartbeat?.blind_sensors),
    standing.length ? levelMark(standing[0].level, "", standing.length) : none,
    alarms.filter(awaits).length || none,
    losses.length ? [levelMark("warning", "", t("Yes", "有")), losses.map((loss) => h("small", say(loss)))] : known(t("None", "无")),
  ];
}
