import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAME = process.env.CHROMIUM || "chromium";

function find(name) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const places = name.includes("/") ? [name] : folders.map((folder) => join(folder, name));
  return places.find(existsSync);
}

export const WHOLE_BROWSER = find(NAME);

/** The headless shell builds no window around a page, which halves the work of a short test. */
export const LIGHTEST_BROWSER =
  (!process.env.CHROMIUM && find("chromium-headless-shell")) || WHOLE_BROWSER;

export const MISSING = `${NAME} was not found; install Chromium, or set CHROMIUM to its path`;

export function launch(executablePath = WHOLE_BROWSER) {
  if (!executablePath) {
    throw new Error(MISSING);
  }
  const args = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
  ];
  return chromium.launch({ executablePath, args });
}
