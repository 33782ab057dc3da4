// The dialog in which a command is confirmed, with who gives it and why.

import { post } from "./api.js";
import { field, fill, h, select } from "./dom.js";
import { duration } from "./format.js";
import { live } from "./live.js";
import { alarmMark, messageOf } from "./marks.js";
import { say, t } from "./words.js";

const ACTIONS = {
  acknowledge: {
    name: ["Acknowledge", "确认"],
    notes: [["Seen; watching it", "已知悉，持续观察"], ["Crew informed", "已通知现场"], ["Electrician sent", "已派电工处理"]],
  },
  shelve: { name: ["Shelve", "搁置"], minutes: [30, 60, 120, 240, 480, 720] },
  out_of_service: { name: ["Take out of service", "停用"], minutes: [60, 480, 1440, 4320, 10080] },
  calibrate: { name: ["Start calibration", "开始调校"], minutes: [15, 30, 60, 120, 240] },
  end_calibration: { name: ["End calibration", "结束调校"], sends: { action: "calibrate", duration_s: 0 } },
  unshelve: { name: ["Unshelve", "取消搁置"] },
  in_service: { name: ["Return to service", "恢复使用"] },
  reset: { name: ["Reset", "复位"] },
};
const LISTED = 6;

/** `subjects` are alarms or signals as they were on the screen: a later event is not answered. */
export function commandButton(action, subjects, label = say(ACTIONS[action].name)) {
  const onclick = () => confirmCommand(action, subjects);
  return h(`button.command.${action}`, { onclick }, label);
}

function confirmCommand(action, subjects) {
  const { name, notes = [], minutes, sends } = ACTIONS[action];
  const signedIn = live.picture.user.name;
  const text = (attributes) => h("input", { required: true, pattern: ".*\\S.*", autocomplete: "off", ...attributes });
  const by = text({ name: "by", maxlength: 64, value: signedIn ?? sessionStorage.by, readonly: Boolean(signedIn) });
  const why = text({ name: "why", maxlength: 1000 });
  const length = minutes && select(minutes.map((each) => [each * 60, duration(each * 60e3)]), null, { name: "duration" });
  const outcome = h("div", { role: "alert" });
  const send = h("button.primary", say(name));
  const form = h("form", { onsubmit: submit },
    h("h2", say(name), subjects.length > 1 && ` (${subjects.length})`),
    subjects.slice(0, LISTED).map((each) => h("p.subject", each.alarm ? [alarmMark(each), " ", messageOf(each)] : each.id)),
    subjects.length > LISTED && h("p", t(`and ${subjects.length - LISTED} more`, `另有 ${subjects.length - LISTED} 条`)),
    field(t("Your name", "操作人"), by),
    field(t("Note, for the record", "备注（记入日志）"), why),
    h(".row", notes.map((note) => h("button", { type: "button", onclick: () => (why.value = say(note)) }, say(note)))),
    length && field(t("Ends by itself after", "到期自动结束"), length),
    outcome,
    h(".row.end", h("button", { type: "button", onclick: () => dialog.close() }, t("Close", "关闭")), send),
  );
  const dialog = h("dialog", { onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  (by.value ? why : by).focus();

  async function submit(event) {
    event.preventDefault();
    sessionStorage.by = by.value;
    send.disabled = true;
    fill(outcome, t("Waiting for the agent's answer…", "正在等待网关答复…"));
    try {
      const { failures } = await post("commands", {
        action,
        by: by.value,
        why: why.value,
        duration_s: length ? Number(length.value) : null,
        targets: subjects.map((each) => (each.alarm ? { alarm: each.alarm, event: each.seq } : { sensor: each.id })),
        ...sends,
      });
      if (!failures.length) return dialog.close();
      const done = subjects.length - failures.length;
      fill(outcome,
        subjects.length > 1 && h("p", t(`Done: ${done}. Not done: ${failures.length}.`, `成功 ${done} 条，失败 ${failures.length} 条。`)),
        [...new Set(failures.map(say))].slice(0, LISTED).map((failure) => h("p.problem", failure)));
    } catch (error) {
      fill(outcome, h("p.problem", error.message));
      send.disabled = false;
    }
    if (!dialog.isConnected) {
      document.body.append(dialog); // closed while it waited, but a failure must be seen
      dialog.showModal();
    }
  }
}
