/** @import { ThreadView } from "../threads/page.js" */
/** @import { Chosen, Tray } from "./tray.js" */
import { iconButton } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { fileLabel } from "./files.js";

const THUMBNAIL = 64;

/**
 * The three ways to attach a file (choosing, pasting and dropping), and the list of those attached.
 * @param {ThreadView} view
 * @param {Tray} tray
 * @param {HTMLTextAreaElement} text
 */
export function filePicker({ access, lifetime }, tray, text) {
  const input = el("input", { type: "file", multiple: true, hidden: true });
  const choose = iconButton("attach", "Attach files", () => input.click());
  const list = el("ul", { class: "files", "aria-label": "Files to send" });
  const status = el("p", { class: "tray-status problem", role: "status" });
  const element = el("div", { class: "tray" }, input, list, status);

  /** @param {FileList | null | undefined} files */
  function add(files) {
    tray.add([...(files ?? [])]);
    text.focus();
  }

  /** @param {Chosen} chosen */
  function chip(chosen) {
    const { name, size } = chosen.file;
    const remove = iconButton("close", `Remove ${name}`, () => {
      tray.remove(chosen);
      text.focus();
    });
    return el("li", { class: "file" }, thumbnail(chosen.file), fileLabel(name, size), remove);
  }

  function draw() {
    fill(list, ...tray.chosen.map(chip));
    list.hidden = tray.chosen.length === 0;
    status.textContent = tray.problem;
  }

  /** @param {DragEvent} event */
  function onDrag(event) {
    const isOver = event.type === "dragover";
    if (event.dataTransfer?.types.includes("Files") && access.mayPost.value) {
      event.preventDefault();
      element.classList.toggle("dropping", isOver);
      if (event.type === "drop") {
        add(event.dataTransfer.files);
      }
    }
  }

  input.addEventListener("change", () => {
    add(input.files);
    input.value = "";
  });
  text.addEventListener("paste", (event) => {
    const { files, types = [] } = event.clipboardData ?? {};
    // Office programs copy a picture of the text along with the text.
    const isRichText = types.includes("text/html") && types.includes("text/plain");
    if (files?.length && !isRichText) {
      event.preventDefault();
      add(files);
    }
  });
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, onDrag, { signal: lifetime });
  }
  tray.changes.listen(draw, lifetime);
  draw();
  return { element, choose };
}

/**
 * It is painted on a canvas, since the page's policy admits no image from a `blob:` address.
 * @param {File} file
 */
function thumbnail(file) {
  const element = el("span", { class: "thumbnail" }, icon("document"));

  async function paint() {
    const bitmap = await createImageBitmap(file, { resizeWidth: THUMBNAIL, resizeQuality: "high" });
    const canvas = el("canvas", { width: `${bitmap.width}`, height: `${bitmap.height}` });
    canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
    fill(element, canvas);
  }

  if (file.type.startsWith("image/")) {
    // What is no picture after all keeps its icon.
    paint().catch(() => {});
  }
  return element;
}
