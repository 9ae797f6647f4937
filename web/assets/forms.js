// Conveniences for forms and buttons, all of which also work without them.

// A form is sent once, however often it is pressed meanwhile. One that a script sends sets `ariaBusy` itself.
document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (event.defaultPrevented) return;
  if (form.ariaBusy === "true") return event.preventDefault();
  form.ariaBusy = "true";
  // The page is still here if the user has stopped the request.
  setTimeout(() => (form.ariaBusy = null), 10_000);
});

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement && target.id === "select-all")) return;
  for (const box of target.closest("table")?.querySelectorAll("input") ?? []) box.checked = target.checked;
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
