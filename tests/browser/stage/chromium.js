import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAME = process.env.CHROMIUM || "chromium";

export const executablePath = NAME.includes("/")
  ? [NAME].find(existsSync)
  : (process.env.PATH ?? "")
      .split(delimiter)
      .map((folder) => join(folder, NAME))
      .find(existsSync);

export const MISSING = `${NAME} was not found; install Chromium, or set CHROMIUM to its path`;

export function launch() {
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
