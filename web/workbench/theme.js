// The theme that the person chose, which every document of the workbench shares.

const KEY = "wakehost.theme";

/** `light`, `dark`, or empty for the system's. */
export const chosenTheme = () => localStorage.getItem(KEY) ?? "";

function apply() {
  document.documentElement.style.colorScheme = chosenTheme();
}

/** @param {string} theme */
export function chooseTheme(theme) {
  localStorage.setItem(KEY, theme);
  apply();
}

/**
 * Applies the theme, now and when another document changes it.
 * @param {() => void} changed
 */
export function followTheme(changed) {
  apply();
  addEventListener("storage", () => {
    apply();
    changed();
  });
}
