/** @import { View } from "../kit/listing.js" */
import { newIdempotencyKey } from "../../api/idempotency.js";
import { avatar, fullName } from "../../members/avatar.js";
import { button } from "../../page/controls.js";
import { attempt } from "../../page/dialog.js";
import { el, fill } from "../../page/dom.js";
import { formOf } from "../kit/forms.js";
import { panel } from "../kit/listing.js";

const SIDE = 192;

/** @param {View} view */
export function profilePanel({ api, me, members, lifetime }) {
  const path = /** @type {const} */ (`/members/${me.id}`);
  const own = () => members.get(me.id) ?? me;
  const input = el("input", { type: "file", accept: "image/*", hidden: true });
  const shown = el("div", { class: "profile" });
  const choose = button("button small", () => input.click(), "Choose a picture");
  const removePicture = () => attempt("It was not removed", () => api.delete(`${path}/picture`));
  const remove = button("button small", removePicture, "Remove the picture");

  input.addEventListener("change", async () => {
    const [file] = input.files ?? [];
    await attempt("The picture was not set", async () => {
      return file && api.upload(`${path}/picture`, null, await squared(file), newIdempotencyKey());
    });
    input.value = "";
  });
  members.watch(() => {
    fill(shown, avatar(own()), fullName(own(), "name"));
    remove.hidden = !own().picture;
  }, lifetime);

  const hint = `It is always shown beside @${me.name}, which nobody else can have.`;
  const naming = formOf({
    action: "Save the name",
    fields: [{ name: "displayName", label: "Display name", optional: true, hint }],
    values: own(),
    submit: ({ displayName = "" }) => api.patch(`${path}/profile`, { displayName }),
  });
  return panel(
    "Profile",
    [choose, remove, input],
    el("div", { class: "card padded" }, shown, naming),
  );
}

/**
 * The middle of a picture, small. Drawing it again also leaves out where a photo was taken.
 * @param {File} file
 */
async function squared(file) {
  const image = await createImageBitmap(file).catch((cause) => {
    throw new Error("this browser cannot read that file as a picture; try a PNG or a JPEG", {
      cause,
    });
  });
  const scale = SIDE / Math.min(image.width, image.height);
  const [width, height] = [image.width * scale, image.height * scale];
  const canvas = new OffscreenCanvas(SIDE, SIDE);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.imageSmoothingQuality = "high";
  context.drawImage(image, (SIDE - width) / 2, (SIDE - height) / 2, width, height);
  return (await canvas.convertToBlob()).arrayBuffer();
}
