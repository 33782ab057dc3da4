// Every event that the agent has recorded, newest first.

import { get } from "../api.js";
import { empty, field, fill, h, refill, select, table } from "../dom.js";
import { dateTime, startOfDay, unbroken } from "../format.js";
import { levelMark, messageOf, noteOf, trendAddress } from "../marks.js";
import { poll } from "../poll.js";
import { EVENT_TYPES, levelWord, say, t, typeWord } from "../words.js";

export function historyPage(page, query) {
  const any = ["", t("Any", "全部")];
  const text = h("input", { type: "search", name: "text", value: query.get("text"), maxlength: 200, placeholder: t("Place, message, name or note", "地点、内容、操作人或备注") });
  const level = select([any, ...["critical", "alarm", "warning"].map((each) => [each, levelWord(each)])], "", { name: "level" });
  const type = select([any, ...Object.entries(EVENT_TYPES).map(([each, name]) => [each, say(name)])], "", { name: "type" });
  const [from, to] = ["from", "to"].map((name) => h("input", { type: "date", name, min: "1970-01-02", max: "9998-12-31" }));
  const results = h(".panel");
  /** The seq before which each page after the first begins. */
  let pages = [], oldest;

  const filters = h(".row", { oninput: () => turnTo([]) },
    field(t("Search", "搜索"), text), field(t("Level", "级别"), level), field(t("Event", "事件"), type),
    field(t("From", "起始日期"), from), field(t("To", "结束日期"), to));
  fill(page, filters, results);

  function load() {
    const asked = {
      text: text.value.trim(),
      level: level.value,
      type: type.value,
      start: from.value && from.validity.valid && startOfDay(from.value),
      end: to.value && to.validity.valid && startOfDay(to.value, 1),
      before: pages.at(-1),
    };
    return get("events", Object.entries(asked).filter(([, value]) => value));
  }

  function show({ events, has_more }) {
    oldest = events.at(-1)?.seq;
    const names = [t("Time", "时间"), t("Event", "事件"), t("Level", "级别"), t("Message", "内容"), t("Who, and why", "操作人与备注"), t("No.", "序号")];
    refill(results,
      events.length ? table(names, events.map(eventRow)) : empty(t("No event matches.", "没有符合条件的事件。")),
      h(".row.end",
        pages.length > 0 && h("button", { onclick: () => turnTo(pages.slice(0, -1)) }, t("Newer", "较新")),
        has_more && h("button", { onclick: () => turnTo([...pages, oldest]) }, t("Older", "较早"))));
  }

  function turnTo(wanted) {
    pages = wanted;
    page.parentElement.scrollTop = 0;
    refresh();
  }
  const refresh = poll(results, load, show, () => (text.value || pages.length ? 15000 : 2000));
}

function eventRow(event) {
  const at = Date.parse(event.time);
  const isNews = ["raised", "escalated"].includes(event.type);
  const message = unbroken(messageOf(event));
  return [
    h("time", dateTime(at)),
    h(isNews ? "b" : "span", typeWord(event.type)),
    event.level && (isNews ? levelMark(event.level, "past") : levelWord(event.level)),
    event.signal ? h("a", { href: `${trendAddress(event.signal)}&span=3600000&end=${at + 1800e3}` }, message) : message,
    event.by && noteOf(event),
    h("small", event.seq),
  ];
}
