/** @import { Form } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { hasPush, pushChoice, startPush, stopPush } from "../../inbox/push.js";
import { localMoment } from "../../page/time.js";
import { listing } from "../kit/listing.js";
import { tag } from "../kit/parts.js";

const NONE_YET = "No device yet. Add this one to hear of your inbox while Byline is closed.";
const NOT_HERE =
  "This browser offers no push here. It takes HTTPS and, on an iPhone, Add to Home Screen.";

/** @param {View} view */
export function pushPanel(view) {
  /** @returns {Form} */
  const adding = () => ({
    action: "Turn on",
    about:
      "Each new item is sent through this browser's own push service, encrypted so that only " +
      "this browser can read it. Signing out ends it.",
    submit: () => startPush(view),
  });
  return listing(view, {
    title: "Push",
    load: async () => {
      const { items } = await view.api.get("/push/devices");
      return items.map((it) => ({ ...it, isThis: it.id === pushChoice(view)?.deviceId }));
    },
    empty: hasPush() ? NONE_YET : NOT_HERE,
    actions: [hasPush() && ["Add this device", adding]],
    row({ id, origin, createdAt, isThis }) {
      const submit = () => (isThis ? stopPush(view) : view.api.delete(`/push/devices/${id}`));
      const about = "Nothing more is sent to it.";
      return {
        name: new URL(origin).host,
        badges: [isThis && tag("this device", "good")],
        facts: [`Since ${localMoment(createdAt)}`],
        actions: [["Remove", () => ({ action: "Remove", about, danger: true, submit })]],
      };
    },
  });
}
