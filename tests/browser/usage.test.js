import assert from "node:assert/strict";
import { test } from "node:test";
import { costOfCap } from "../../crates/byline-server/web/settings/usage/cost.js";
import { assertSound } from "./stage/checks.js";
import { chat, scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";

scene("an open usage page keeps up, in figures that can be told apart", async (stage) => {
  const ada = await stage.signedIn("ada");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  await ada.call("PATCH", "/models/scribe", { inputPrice: 1, outputPrice: 1 });
  await ada.call("POST", "/budgets", { period: "day", tokens: 13_490, cost: 0.012 });
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await ada.visit("/settings/usage");
  await ada.sees("Nothing used in this period");

  await ada.post(thread, chat("@scribe hello"));
  (await model.asked()).end("Hello.", { prompt_tokens: 13_000, completion_tokens: 500 });
  await ada.sees("used up");
  await ada.sees("Cost 0.0135 of 0.012");
  await ada.sees("13,500 of 13,490 tokens");
  await ada.page.locator(".figures").getByText("0.0135").waitFor();
  await assertSound(ada);
});

test("a cost is shown on the right side of its cap", () => {
  const local = (text) => text.replaceAll(".", (0.5).toLocaleString()[1]);
  for (const [used, cap, text] of [
    [0, 5, "0.00 of 5.00"],
    [12.3456, 20, "12.35 of 20.00"],
    [9.9996, 10, "9.9996 of 10.00"],
    [10.0004, 10, "10.0004 of 10.00"],
    [0.1 + 0.2, 0.3, "0.30 of 0.30"],
    [0.0000042, 0.012345, "0.0000042 of 0.012345"],
  ]) {
    assert.equal(costOfCap(used, cap), local(text));
  }
});
