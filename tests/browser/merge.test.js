import assert from "node:assert/strict";
import { test } from "node:test";
import { merge } from "../../crates/byline-server/web/diff/merge.js";

/** Each letter is a line, and a clash is written `[yours|theirs]`. */
const CASES = [
  ["edits apart are both kept", "abcde", "Xbcde", "abcdY", "XbcdY"],
  ["the same edit is made once", "abc", "aXc", "aXc", "aXc"],
  ["two edits of one line clash", "abc", "aXc", "aYc", "a[X|Y]c"],
  ["a removal clashes with an edit", "abc", "ac", "aYc", "a[|Y]c"],
  ["two additions at the end clash", "a", "aX", "aY", "a[X|Y]"],
  ["edits of neighbouring lines clash as one", "abcd", "aXcd", "abYd", "a[Xc|bY]d"],
  ["one wide edit clashes with two narrow ones", "abcde", "aXe", "aYcZe", "a[X|YcZ]e"],
  ["both may start from nothing", "", "X", "Y", "[X|Y]"],
];

for (const [name, ...texts] of CASES) {
  test(`in a merge, ${name}`, () => {
    const [base, yours, theirs] = texts.map((text) => text.replace(/./g, "$&\n"));
    const pieces = merge({ base, yours, theirs }).map((piece) => {
      return typeof piece === "string" ? piece : `[${piece.yours}|${piece.theirs}]`;
    });
    assert.equal(pieces.join("").replaceAll("\n", ""), texts[3]);
  });
}
