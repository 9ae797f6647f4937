// Keeps the page up to date from its event stream (see src/pages/live.rs), and shows its times in local time.

const { Idiomorph } = /** @type {{ Idiomorph: { morph(old: Element, next: Element, options: object): void } }} */ (
  /** @type {unknown} */ (window)
);

/** @param {string} id */
const byId = (id, root = document) => /** @type {HTMLElement} */ (root.getElementById(id));

const FORMATS = {
  date: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" }),
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: "short" }),
  ago: new Intl.RelativeTimeFormat("en", { numeric: "auto" }),
};

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

/** @param {Date} date */
function ago(date) {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= 2 * length) ?? ["second", 1];
  return FORMATS.ago.format(Math.trunc(seconds / length), unit);
}

/** @param {Document} root */
function showTimes(root) {
  for (const time of root.querySelectorAll("time[class]")) {
    const date = new Date(time.getAttribute("datetime") ?? "");
    const text = time.matches(".ago") ? ago(date) : FORMATS[time.matches(".clock") ? "clock" : "date"].format(date);
    if (time.textContent !== text) time.textContent = text;
    time.setAttribute("title", date.toString());
  }
}

/** A stream sends an event every second. After this long without one, the page says that it is not up to date. */
const SILENCE = 6000;
/** After this long, the connection itself may be what has died. */
const PATIENCE = 30_000;
const RETRY = 2000;

/** @type {EventSource | undefined} */
let stream;
/** When the stream last sent an event, or the tab came to the front. */
let heardAt = 0;
let connectedAt = 0;
let broken = false;
/** The newest version of the page, until it is shown. */
let newest = "";
/** Whether a mouse has moved on this page. One that only rests where the last page left it is not aiming at anything. */
let pointing = false;

/** Of a page that has settled, such as a finished job's, only what surrounds the content still changes. */
const isSettled = () => byId("page").dataset.live !== "true";

/** Lets the server explain the page, unless that would cut off a form that is being sent. */
function reload() {
  if (!document.querySelector("form[aria-busy=true]")) location.reload();
}

/** @param {Document} next */
function show(next) {
  if (next.body.dataset.user !== document.body.dataset.user) return reload();
  showTimes(next);
  document.title = next.title;
  const callbacks = {
    /** @param {Node} node What the user types, picks and ticks is theirs. */
    beforeNodeMorphed: (node) =>
      !(node instanceof Element && node.matches("form[data-keep], input:not([type=hidden]), select")),
    /** @param {string} name So is what they fold, unfold and send. */
    beforeAttributeUpdated: (name) => name !== "open" && name !== "aria-busy",
  };
  const wasSettled = isSettled();
  for (const id of ["nav", wasSettled ? "warnings" : "page"]) Idiomorph.morph(byId(id), byId(id, next), { callbacks });
  if (isSettled() && !wasSettled) connect(isBrief());
}

/** Shows what has arrived, unless that would move rows or text from under the user. */
function update() {
  const selecting = !getSelection()?.isCollapsed || document.querySelector("#jobs tbody :is(:checked, :focus-visible)");
  // These buttons could come to mean another job, or the opposite.
  const aiming = pointing && document.querySelector(".list button:hover, button[name=queue]:hover");
  const held = selecting ? "select" : aiming ? "point at a button" : "";
  if (!held) {
    const page = newest;
    newest = "";
    if (page) show(new DOMParser().parseFromString(page, "text/html"));
    showTimes(document);
  }
  const offline = (broken || Date.now() - heardAt > SILENCE) && byId("ended").hidden && !document.hidden;
  const paused = held && newest ? `Updates are paused while you ${held}.` : "";
  const status = offline ? "Not up to date: ReportQ is not answering. Trying again…" : paused;
  if (byId("live-status").textContent !== status) byId("live-status").textContent = status;
  byId("live-status").classList.toggle("failed", offline);
  // A browser closes a stream that is refused, and Firefox also does when a download begins.
  const wait = stream?.readyState === EventSource.CLOSED ? RETRY : PATIENCE;
  if (Date.now() - Math.max(heardAt, connectedAt) > wait) connect(isBrief());
}

const isBrief = () => new URL(stream?.url ?? location.href).searchParams.has("brief");

/** @param {boolean} brief Whether to let go of the connection between updates. */
function connect(brief) {
  stream?.close();
  connectedAt = Date.now();
  if (document.hidden) return;
  const url = new URL(location.href);
  if (brief) url.searchParams.set("brief", "");
  if (isSettled()) url.searchParams.set("settled", "");
  const source = (stream = new EventSource(url));
  let answered = false;
  source.onmessage = (event) => {
    newest = JSON.parse(event.data) ?? newest;
    heardAt = Date.now();
    answered = true;
    broken = false;
    byId("ended").hidden = true;
    update();
  };
  // The server ends every stream after a while, so only an error with no answer before it is a fault.
  source.onerror = async () => {
    const unanswered = !answered;
    answered = false;
    // The browser gives up on a refusal, and does not say what it was.
    if (source.readyState === EventSource.CLOSED) {
      const page = await fetch(url, { method: "HEAD", redirect: "manual" }).catch(() => undefined);
      if (page) byId("ended").hidden = page.type !== "opaqueredirect";
      if (page && page.status >= 400 && page.status < 500) reload();
    }
    broken = unanswered;
    update();
  };
}

// Only the tab that was last in front holds a connection, as a browser has just six for a host.
const tabs = new BroadcastChannel("live");
function lead() {
  if (!document.hidden) tabs.postMessage("");
  heardAt = Date.now();
  connect(false);
}
tabs.onmessage = () => isBrief() || connect(true);
addEventListener("focus", () => isBrief() && lead());
document.addEventListener("visibilitychange", lead);

document.addEventListener("pointermove", ({ pointerType }) => (pointing = pointerType === "mouse"));
document.addEventListener("change", update);

lead();
update();
setInterval(update, 1000);
