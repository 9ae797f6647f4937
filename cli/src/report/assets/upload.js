// Adds dropping and a progress bar to the upload form, which also works without them.

const form = /** @type {HTMLFormElement} */ (document.getElementById("upload"));
const picker = /** @type {HTMLInputElement} */ (document.getElementById("file"));
const sending = /** @type {HTMLElement} */ (document.getElementById("sending"));
const refusal = /** @type {HTMLElement} */ (document.getElementById("refusal"));

/** @param {boolean} busy */
function show(busy, problem = "") {
  form.ariaBusy = String(busy);
  sending.hidden = !busy;
  refusal.hidden = !problem;
  refusal.textContent = problem;
  for (const button of form.querySelectorAll("button")) button.disabled = busy;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // A browser may report only a broken connection when the server refuses a file that it is still sending.
  const limit = Number(form.dataset.limit);
  if ([...(picker.files ?? [])].reduce((bytes, file) => bytes + file.size, 0) > limit) {
    return show(false, `The upload is over the limit of ${limit.toLocaleString()} bytes (REPORTQ_MAX_UPLOAD).`);
  }
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) =>
    sending.querySelector("progress")?.setAttribute("value", String(loaded / total));
  request.onerror = () => show(false, "The upload did not arrive. Check the connection and the file, and try again.");
  request.onload = () => {
    if (request.status === 200) return location.assign(request.responseURL);
    show(false, request.responseXML?.getElementById("detail")?.textContent ?? `The upload was refused (${request.status}).`);
  };
  request.open("POST", form.action);
  request.responseType = "document";
  request.send(new FormData(form));
  show(true);
});

addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  form.classList.add("dragging");
});
addEventListener("dragleave", () => form.classList.remove("dragging"));
addEventListener("drop", (event) => {
  const files = event.dataTransfer?.files;
  if (!files?.length) return;
  event.preventDefault();
  form.classList.remove("dragging");
  if (!sending.hidden) return;
  picker.files = files;
  form.requestSubmit();
});
