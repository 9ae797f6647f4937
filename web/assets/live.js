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

/** @type {EventSource | undefined} */
let stream;
/** The newest version of the page, until it is shown. */
let newest = "";
let offline = false;

/** Shows what has arrived, unless that would move rows or text from under the user. */
function update() {
  const held = !getSelection()?.isCollapsed || document.querySelector("#jobs tbody :is(:checked, :focus-visible)");
  if (newest && !held) {
    const next = new DOMParser().parseFromString(newest, "text/html");
    newest = "";
    showTimes(next);
    document.title = next.title;
    const callbacks = {
      /** @param {Node} node What the user types, picks and ticks is theirs. */
      beforeNodeMorphed: (node) =>
        !(node instanceof Element && node.matches("form[data-keep], input:not([type=hidden]), select")),
      /** @param {string} name So is what they fold and unfold. */
      beforeAttributeUpdated: (name) => name !== "open",
    };
    for (const id of ["nav", "page"]) Idiomorph.morph(byId(id), byId(id, next), { callbacks });
    if (byId("page").dataset.live !== "true") stream?.close();
  }
  if (!held) showTimes(document);
  const paused = held && newest ? "Updates are paused while you select." : "";
  const status = offline ? "Not up to date: ReportQ is not answering. Trying again…" : paused;
  if (byId("live-status").textContent !== status) byId("live-status").textContent = status;
}

/** @param {boolean} brief Whether to let go of the connection between updates. */
function connect(brief) {
  stream?.close();
  if (document.hidden || byId("page").dataset.live !== "true") return;
  const url = new URL(location.href);
  if (brief) url.searchParams.set("brief", "");
  const source = (stream = new EventSource(url));
  let answered = false;
  source.onmessage = (event) => {
    [newest, answered, offline] = [JSON.parse(event.data), true, false];
    update();
  };
  // The server ends every stream after a while, so only an error with no answer before it is a fault.
  source.onerror = async () => {
    [offline, answered] = [!answered, false];
    update();
    if (source.readyState !== EventSource.CLOSED) return;
    // The browser gives up on a refusal. The page itself explains an ended session or a deleted job.
    const page = await fetch(location.href, { method: "HEAD", redirect: "manual" }).catch(() => undefined);
    if (page && !page.ok && page.status < 500) location.reload();
    else setTimeout(() => stream === source && connect(brief), 2000);
  };
}

// Only the tab that was last in front holds a connection, as a browser has just six for a host.
const tabs = new BroadcastChannel("live");
function lead() {
  if (!document.hidden) tabs.postMessage("");
  connect(false);
}
tabs.onmessage = () => stream?.url.includes("brief=") || connect(true);
addEventListener("focus", () => stream?.url.includes("brief=") && lead());
document.addEventListener("visibilitychange", lead);

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.id === "select-all") {
    for (const box of byId("jobs").querySelectorAll("input")) box.checked = target.checked;
  }
  update();
});

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement && target.matches(".copy") && target.previousElementSibling)) return;
  getSelection()?.selectAllChildren(target.previousElementSibling);
  // Without HTTPS there is no clipboard, and the text stays selected for the user to copy.
  await navigator.clipboard.writeText(target.previousElementSibling.textContent ?? "");
  getSelection()?.removeAllRanges();
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), 1500);
});

// Word of an action is shown once, and not again on a reload.
const here = new URL(location.href);
if (here.searchParams.has("done")) {
  here.searchParams.delete("done");
  history.replaceState(null, "", here);
}

update();
setInterval(update, 1000);
lead();
