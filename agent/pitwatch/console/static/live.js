// The live picture, which the server pushes. Silence from the server is itself news.

const SILENCE_MS = 3500;
const RETRY_MS = 1000;
const BEHIND_MS = 300;
const MOST_WATCHED = 200, WATCHED_FOR_MS = 3000;
// Two clocks never run quite alike, and the difference must not add up to a delay.
const CATCHING_UP = 1.02;
const RANKS = { warning: 1, alarm: 2, critical: 3 };

export const live = {
  /** The site file: its id, zone and signals. */
  site: null,
  signals: new Map(),
  /** The server's last message, without its alarms. */
  picture: null,
  /** This site's alarms that are not normal, worst first, and those of other gateways. */
  alarms: [],
  elsewhere: [],
  isConnected: false,
};

export const rank = (alarm) => RANKS[alarm.level] ?? 0;
export const awaits = (alarm) => alarm.state.endsWith("unacknowledged");
export const isQuiet = (alarm) => ["shelved", "out_of_service"].includes(alarm.state);
export const isStanding = (alarm) => alarm.active && !isQuiet(alarm);
export const mayOperate = () => live.picture?.user.role === "operator";

const known = new Map(), watchedAt = new Map();
let socket, openedAt, watchList, sentAt = performance.now(), values = new Map();

/** The gateway's time, since the browser's own clock may be anything. */
export const now = () => (live.picture ? live.picture.now + performance.now() - sentAt : Date.now());
export const isLost = () => performance.now() - sentAt > SILENCE_MS;
export const isLive = () => live.isConnected && !isLost() && !live.picture.trouble;
export const knowsEveryAlarm = () => isLive() && !live.picture.gateways[0].unseen;

/** A signal's latest value: null if it has none, and undefined until the server has been asked. */
export function latestOf(id) {
  if (!watchedAt.delete(id)) queueMicrotask(sendWatchList);
  watchedAt.set(id, performance.now());
  return values.get(id);
}

function sendWatchList() {
  for (const [id, at] of watchedAt) if (performance.now() - at > WATCHED_FOR_MS) watchedAt.delete(id);
  const wanted = JSON.stringify([...watchedAt.keys()].slice(-MOST_WATCHED).sort());
  if (wanted !== watchList && socket?.readyState === WebSocket.OPEN) socket.send((watchList = wanted));
}

function worstFirst(one, other) {
  return (
    isStanding(other) - isStanding(one) ||
    rank(other) - rank(one) ||
    awaits(other) - awaits(one) ||
    other.since - one.since ||
    other.called - one.called
  );
}

function take({ alarms, gone, isWhole, latest, watched, ...picture }) {
  if (isWhole) known.clear();
  for (const key of gone) known.delete(key);
  for (const { event, ...alarm } of alarms) known.set(alarm.key, { ...event, ...alarm });
  if (isWhole || gone.length || alarms.length) {
    const all = [...known.values()].sort(worstFirst);
    live.alarms = all.filter((alarm) => alarm.site === picture.site);
    live.elsewhere = all.filter((alarm) => alarm.site !== picture.site);
  }
  // A picture that has waited in a slow network is as old as its wait.
  sentAt = Math.min(performance.now(), isWhole ? Infinity : sentAt + (picture.steady - live.picture.steady) * CATCHING_UP);
  values = new Map(Object.entries({ ...latest, ...watched }));
  live.picture = picture;
  live.isConnected = true;
}

/** Calls `onChange` at each timely message and every second, and `onClose` when a connection ends. */
export function connect(onChange, onClose) {
  function open() {
    socket = new WebSocket(new URL("api/live", location.href.replace(/^http/, "ws").split("#")[0]));
    openedAt = performance.now();
    watchList = "[]";
    socket.onopen = sendWatchList;
    socket.onmessage = (message) => {
      take(JSON.parse(message.data));
      // A slow tablet that drew every picture of a flood would fall ever further behind.
      if (performance.now() - sentAt < BEHIND_MS) onChange();
    };
    socket.onclose = drop;
  }

  function drop() {
    socket.onmessage = socket.onclose = null;
    socket.close();
    socket = null;
    live.isConnected = false;
    setTimeout(open, RETRY_MS);
    onClose();
    onChange();
  }

  open();
  setInterval(() => {
    // A cut cable closes nothing, so a silent connection is given up from this end.
    if (socket && isLost() && performance.now() - openedAt > 2 * SILENCE_MS) drop();
    onChange();
    sendWatchList();
  }, 1000);
}
