// Keeps a tab from outliving its user, and brings what they had chosen through a sign-in.

/** Who the page was made for. It is empty on the sign-in page, and missing on an error's. */
const { user } = document.body.dataset;
const query = new URLSearchParams(location.search);

// Tabs share one session, so each tells the others whose it is now.
const tabs = new BroadcastChannel("session");
if (user || query.has("signed-out")) tabs.postMessage(user);
tabs.onmessage = ({ data }) => {
  if (user && data !== user && !document.querySelector("form[aria-busy=true]")) location.reload();
};
// The Back button may bring a page back as it was left, for whoever is there now.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

/**
 * What was chosen on the page that this tab last left.
 * @typedef {object} Draft
 * @property {string} user
 * @property {string} path
 * @property {Record<string, string | boolean>} choices
 * @property {string} pressed The label of the last button or link.
 * @property {boolean} hadFile A script cannot pick a file again.
 * @property {boolean} [interrupted] The sign-in page came next.
 * @property {boolean} [unsent] It said that nothing was done.
 */

/** Each field, under a key that it also has when the page is loaded again. */
function* fields() {
  /** @type {NodeListOf<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>} */
  const all = document.querySelectorAll("#page [name]:is(input, select, textarea):not([type=hidden], [type=password], [type=file])");
  const keys = [];
  for (const field of all) {
    const box = field instanceof HTMLInputElement && field.matches("[type=checkbox], [type=radio]") ? field : undefined;
    const key = [field.form?.id, field.name, box?.value].join();
    keys.push(key);
    yield { key: `${key},${keys.filter((other) => other === key).length}`, field, box };
  }
}

/** @param {Draft} draft */
function restore({ choices, pressed, hadFile, unsent }) {
  for (const { key, field, box } of fields()) {
    if (!(key in choices) || choices[key] === (box?.checked ?? field.value)) continue;
    if (box) box.checked = Boolean(choices[key]);
    else field.value = String(choices[key]);
    field.closest("details")?.setAttribute("open", "");
  }
  const what = pressed ? `“${pressed}” did not happen` : "Nothing was done";
  const words = [unsent && `${what}, because your session had ended. Try again.`, hadFile && "Choose the file again."];
  const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
  notice.textContent ||= words.filter(Boolean).join(" ");
}

if (query.has("signed-out")) sessionStorage.removeItem("draft");
/** @type {Draft | null} */
const draft = JSON.parse(sessionStorage.getItem("draft") ?? "null");
if (draft && user === "") {
  sessionStorage.setItem("draft", JSON.stringify({ ...draft, interrupted: true, unsent: draft.unsent || query.has("unsent") }));
} else if (draft?.interrupted && draft.user === user && draft.path === location.pathname) {
  restore(draft);
}

let pressed = "";
document.addEventListener("click", ({ target }) => {
  pressed = (target instanceof Element && target.closest("#page :is(a, button)")?.textContent?.trim()) || "";
});

addEventListener("pagehide", () => {
  if (!user) return;
  const choices = Object.fromEntries([...fields()].map(({ key, field, box }) => [key, box?.checked ?? field.value]));
  const hadFile = [...document.querySelectorAll("input")].some((input) => input.files?.length);
  sessionStorage.setItem("draft", JSON.stringify({ user, path: location.pathname, choices, pressed, hadFile }));
});

// Once the session is known to have ended, nothing is sent. A large upload would meet only a broken connection.
document.getElementById("page")?.addEventListener(
  "submit",
  (event) => {
    if (document.getElementById("ended")?.hidden) return;
    event.preventDefault();
    event.stopPropagation();
    location.assign(`/sign-in?next=${encodeURIComponent(location.pathname + location.search)}&unsent`);
  },
  { capture: true },
);
