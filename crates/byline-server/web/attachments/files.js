// A message's files. Whether one is an image is the server's finding, never its name's claim.

/** @import { Attachment, Entry } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { ignoreProblem } from "../api/problem.js";
import { button } from "../page/controls.js";
import { openDialog } from "../page/dialog.js";
import { el, words } from "../page/dom.js";
import { icon } from "../page/icon.js";

/** @param {number} bytes */
export function fileSize(bytes) {
  if (bytes < 1024) {
    return bytes === 1 ? "1 byte" : `${bytes} bytes`;
  }
  const kibibytes = Math.round(bytes / 1024);
  return kibibytes < 1024 ? `${kibibytes} KiB` : `${(kibibytes / 1024).toFixed(1)} MiB`;
}

/** @param {Entry} entry */
function idsOf({ payload: { type, attachments } }) {
  return type === "chat" && Array.isArray(attachments) ? attachments.map(String) : [];
}

/**
 * Learns the names and sizes of the files in many entries, ahead of drawing them.
 * @param {Workspace} workspace
 * @param {Entry[]} entries
 */
export function prepareFiles({ attachments }, entries) {
  return Promise.all(entries.flatMap(idsOf).map((id) => attachments.find(id).catch(ignoreProblem)));
}

/**
 * @param {Workspace} workspace
 * @param {Entry} entry
 */
export function attachedFiles({ api, attachments }, entry) {
  const items = idsOf(entry).map((id) => {
    const file = attachments.get(id);
    if (!file) {
      return el("li", { class: "file absent" }, "This file was removed.");
    }
    const href = api.url(`/attachments/${id}/content`).href;
    return el("li", {}, (file.mediaType.startsWith("image/") ? picture : download)(file, href));
  });
  return items.length > 0 && el("ul", { class: "files", "aria-label": "Files" }, ...items);
}

/**
 * @param {string} name
 * @param {number} bytes
 */
export function fileLabel(name, bytes) {
  const size = el("span", { class: "file-size" }, fileSize(bytes));
  return el("span", { class: "file-label", title: name }, words(name, "clipped"), " ", size);
}

/**
 * @param {Attachment} file
 * @param {string} href
 */
function download({ name, bytes }, href) {
  return el("a", { class: "file", href, download: name }, icon("document"), fileLabel(name, bytes));
}

/**
 * Its frame has a fixed height, so that nothing moves as it loads, and a caption, so that a picture
 * of a message is not taken for one.
 * @param {Attachment} file
 * @param {string} href
 */
function picture(file, href) {
  function enlarge() {
    const whole = el("img", { src: href, alt: file.name });
    openDialog("Attached image", whole, download(file, href)).classList.add("lightbox");
  }
  const onerror = () => element.replaceWith(download(file, href));
  const image = el("img", { loading: "lazy", src: href, alt: "", onerror });
  const element = button("file picture", enlarge, image, fileLabel(file.name, file.bytes));
  return element;
}
