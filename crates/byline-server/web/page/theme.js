// The page waits for its script before it paints, so a chosen theme never flashes the other.

const NAME = "theme";

export const THEMES = ["system", "light", "dark"];

export function currentTheme() {
  return document.documentElement.dataset.theme ?? "system";
}

/** @param {string} theme */
export function chooseTheme(theme) {
  document.documentElement.dataset.theme = theme;
  try {
    localStorage.setItem(NAME, theme);
  } catch {
    // Without storage the choice lasts as long as the page.
  }
}

function restoreTheme() {
  try {
    document.documentElement.dataset.theme = localStorage.getItem(NAME) ?? "system";
  } catch {
    // Without storage the system's theme applies.
  }
}

addEventListener("storage", restoreTheme);
restoreTheme();
