// What is on every page: whether the picture is live, and the worst of it.

import { fill, h, refill } from "./dom.js";
import { ago, dateTime, duration, moment, unbroken } from "./format.js";
import { awaits, isLive, isLost, isQuiet, isStanding, knowsEveryAlarm, live, now } from "./live.js";
import { alarmMark, latestSince, levelClass, levelMark, messageOf, reading } from "./marks.js";
import { hornState, play, silence, sound } from "./sound.js";
import { say, t } from "./words.js";

export function banner(links, buttons) {
  const time = h("time"), horn = h("button", { id: "horn", onclick: pressHorn });
  const loud = h("div", { id: "loud", role: "alert" });
  const notices = h("div", { id: "notices" });
  const worst = h("a", { id: "worst", href: "#alarms" }), counts = h("div", { id: "counts" });
  const simulated = live.site.simulated && h("b.simulated", t("SIMULATED MINE", "模拟矿井"));
  fill(
    document.querySelector("header"),
    h(".bar", h("b.site", live.site.id), simulated, h("nav", links), h(".tools", time, horn, buttons)),
    loud,
    h(".status", worst, counts),
    notices,
  );

  function pressHorn() {
    if (hornState() === "sounding") silence();
    else play();
    update();
  }

  function update() {
    const trouble = whyNotLive();
    const unanswered = live.alarms.filter(awaits);
    document.body.classList.toggle("stale", !isLive());
    const unseen = live.picture?.gateways[0].unseen;
    const prefix = trouble ? t("NOT LIVE · ", "非实时 · ") : unanswered.length ? `(${unanswered.length}) ` : "";
    document.title = `${prefix}${live.site.id} · pitwatch`;
    sound([
      ...(trouble ? [{ id: "lost", call: "lost" }] : []),
      ...(unseen ? [{ id: `unseen ${unseen}`, call: "lost" }] : []),
      ...unanswered.map((alarm) => ({ id: `${alarm.key} ${alarm.called}`, call: levelClass(alarm.level) })),
    ]);
    time.textContent = dateTime(now());
    time.title = live.site.zone;
    horn.dataset.state = hornState();
    refill(horn, hornWords());
    refill(loud, trouble ? [h("b", t("✕ NOT LIVE", "✕ 非实时数据")), h("span", trouble, " ", lastKnown())] : unseen > 0 && withheld(unseen));
    refill(worst, worstAlarm());
    if (!live.picture) return;
    refill(counts, countTiles(unanswered));
    refill(notices, live.picture.notices.map((notice) => h("p", h("a", { href: "#gateways" }, "ⓘ ", say(notice)))));
  }
  return update;
}

function whyNotLive() {
  if (isLost() || (live.picture && !live.isConnected)) {
    return t("This page has lost its connection to the console's server.", "本页面与控制台服务器的连接已中断。");
  }
  return live.picture?.trouble ? say(live.picture.trouble) + t(".", "。") : null;
}

const withheld = (count) => [
  h("b", t("✕ ALARMS MISSING", "✕ 报警未收全")),
  h("span", t(
    `Active at the gateway, but not passed on by the broker: ${count}. See History, and check the broker's access rules.`,
    `网关有 ${count} 条活动报警未从消息服务器收到。请查看历史记录，并检查消息服务器的访问权限。`)),
];

function lastKnown() {
  const heard = live.picture?.heartbeat?.heard;
  const since = heard ? moment(heard, now()) : null;
  return (
    t("New alarms will not appear here.", "新的报警不会在此显示。") +
    (since ? t(` Last heartbeat ${since}, ${ago(now() - heard)}.`, `最后心跳 ${since}（${ago(now() - heard)}）。`) : "")
  );
}

function hornWords() {
  return {
    blocked: t("Sound is off: press", "声音未开启：点此开启"),
    ready: t("Test horn", "试音"),
    sounding: t("Silence horn", "消音"),
    silenced: t("Silenced for 2 min", "已消音 2 分钟"),
  }[hornState()];
}

function worstAlarm() {
  const alarm = live.alarms.find(isStanding);
  if (alarm) {
    const latest = alarm.kind === "limit" && latestSince(alarm);
    const present = latest && h("span.present", h("small", t("Now", "当前")), reading(alarm.signal, latest));
    return [alarmMark(alarm), h("span.text", unbroken(messageOf(alarm))), present];
  }
  return h("span.calm", knowsEveryAlarm() ? t("No active alarm", "当前无报警") : t("Alarms unknown", "报警状态未知"));
}

function countTiles(unanswered) {
  const { heartbeat, gateways, calibrating } = live.picture;
  const tile = (id, href, label, value, level) =>
    h("a.tile", { id, href }, h("b", level ? levelMark(level, "", value) : String(value)), h("small", label));
  const count = (value) => (knowsEveryAlarm() || value ? value : "?");
  const blind = heartbeat?.blind_sensors ?? 0;
  const quiet = live.alarms.filter(isQuiet).length;
  const others = gateways.filter((gateway) => gateway.site !== live.site.id);
  const silent = others.filter((gateway) => gateway.trouble || gateway.unseen).length;
  const elsewhere = live.elsewhere.filter(isStanding);
  const beat = !isLive() ? t("lost", "中断") : heartbeat.state === "degraded" ? t("degraded", "异常") : `● ${duration(now() - heartbeat.heard)}`;
  return [
    tile("unacknowledged", "#alarms?show=unacknowledged", t("Unacknowledged", "未确认"), count(unanswered.length), unanswered[0]?.level),
    tile("blind", "#trends?only=doubtful", t("Blind sensors", "失效传感器"), count(blind), blind && "warning"),
    tile("shelved", "#alarms?show=quiet", t("Shelved, out", "搁置/停用"), count(quiet)),
    tile("calibrating", "#alarms?show=quiet", t("Calibrating", "调校中"), count(calibrating.length)),
    others.length > 0 &&
      tile("others", "#gateways", t("Other gateways", "其他网关"),
        silent ? t(`${silent} lost`, `${silent} 个失联`) : count(elsewhere.length),
        elsewhere[0]?.level === "critical" ? "critical" : silent ? "alarm" : elsewhere[0]?.level),
    tile("heartbeat", "#gateways", t("Heartbeat", "心跳"), beat, isLive() ? heartbeat.state === "degraded" && "warning" : "alarm"),
  ];
}
