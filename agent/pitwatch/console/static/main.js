// Starts the page, and keeps its frame: the site, the language and the page that is open.

import { get, post } from "./api.js";
import { banner } from "./banner.js";
import { fill, h } from "./dom.js";
import { setZone } from "./format.js";
import { connect, live } from "./live.js";
import { alarmsPage } from "./pages/alarms.js";
import { facePage } from "./pages/face.js";
import { gatewaysPage } from "./pages/gateways.js";
import { goafPage } from "./pages/goaf.js";
import { historyPage } from "./pages/history.js";
import { modelsPage } from "./pages/models.js";
import { trendsPage } from "./pages/trends.js";
import { drawOrFlag, outdatedFlag } from "./poll.js";
import { signInForm } from "./sign_in.js";
import { sound } from "./sound.js";
import { say, setLanguage, t } from "./words.js";

// A page fills its element, and may return a function to be called when the live picture changes.
const PAGES = {
  alarms: [["Alarms", "报警"], alarmsPage],
  history: [["History", "历史记录"], historyPage],
  trends: [["Trends", "趋势"], trendsPage],
  goaf: [["Goaf", "采空区"], goafPage],
  face: [["Face", "工作面"], facePage],
  models: [["Models", "模型"], modelsPage],
  gateways: [["Gateways", "网关"], gatewaysPage],
};
const main = document.querySelector("main");
const BEAT_MS = 400;
let updateBanner, updatePage, beats = 0, isLoading = false, isSignedOut = false, wasWatching = false;

async function loadSite() {
  if (isLoading) return;
  isLoading = true;
  try {
    const site = await get("site");
    const isNews = site.version !== live.site?.version || site.user.name !== live.site.user.name;
    live.site = site;
    live.signals = new Map(site.signals.map((signal) => [signal.id, signal]));
    isSignedOut = false;
    wasWatching = true;
    setZone(site.zone);
    if (isNews) draw();
  } catch (error) {
    if (error.status === 401 && !isSignedOut) {
      Object.assign(live, { site: null, picture: null, alarms: [], elsewhere: [] });
      isSignedOut = true;
      document.querySelector("dialog")?.close();
      draw();
    }
  } finally {
    isLoading = false;
  }
}

function switchLanguage() {
  localStorage.language = t("zh", "en");
  draw();
}

async function signOut() {
  wasWatching = false;
  await post("sign-out");
}

function draw() {
  setLanguage(localStorage.language ?? live.site?.language ?? navigator.language.slice(0, 2));
  const language = h("button", { id: "language", onclick: switchLanguage }, t("中文", "English"));
  if (!live.site) return drawSignedOut(language);
  const [asked, query] = location.hash.slice(1).split(/\?(.*)/);
  const name = Object.hasOwn(PAGES, asked) ? asked : "alarms";
  const links = Object.entries(PAGES).map(([id, [title]]) =>
    h("a", { href: `#${id}`, "aria-current": id === name && "page" }, say(title)));
  const { user } = live.site;
  const leave = user.name && h("button", { id: "sign-out", onclick: signOut }, `${user.name} · ${t("Sign out", "退出")}`);
  updateBanner = banner(links, [language, leave]);
  const page = h(`.page.${name}-page`);
  fill(main, page);
  const redraw = PAGES[name][1](page, new URLSearchParams(query)), flag = outdatedFlag(page);
  updatePage = redraw && (() => drawOrFlag(redraw, flag));
  update();
}

function drawSignedOut(language) {
  document.body.classList.remove("stale");
  document.title = t("Signed out · pitwatch", "未登录 · pitwatch");
  fill(document.querySelector("header"),
    h(".bar", h("b.site", "pitwatch"), h(".tools", language)),
    h("div", { id: "loud", role: "alert" }, h("b", t("✕ SIGNED OUT", "✕ 未登录")), t("No alarm is shown here until you sign in.", "登录之前，此处不显示任何报警。")));
  fill(main, signInForm());
}

function update() {
  if (live.isConnected && live.picture?.version !== live.site?.version) loadSite();
  if (!live.site) return sound(wasWatching ? [{ id: "signed out", call: "lost" }] : []);
  updateBanner();
  if (live.picture) updatePage?.();
}

// One timer, so that all marks flash together, and nothing is drawn between its beats.
setInterval(() => document.body.classList.toggle("blink", ++beats % 3 === 0), BEAT_MS);
addEventListener("hashchange", draw);
// A tablet that has gone to sleep shows and sounds nothing. The browser may refuse.
const stayAwake = () => navigator.wakeLock?.request().catch(() => {});
document.addEventListener("visibilitychange", stayAwake);
stayAwake();

addEventListener("signed-in", loadSite);
loadSite();
connect(update, loadSite);
