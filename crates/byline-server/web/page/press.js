// A button whose work takes time does it once, however it is pressed.

/** About the longest that a double click takes. */
const REST = 500;

/** Whether the first click of the present double click set work going. */
let hasBegunWork = false;

// The second click would land on whatever the first one's work has moved under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail === 1) {
      hasBegunWork = false;
    } else if (event.detail > 1 && hasBegunWork) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  },
  { capture: true },
);

/**
 * Does a button's work. If that gives a promise, the button ignores presses until it fails, or until
 * a moment after it succeeds.
 * @param {HTMLElement} button
 * @param {() => unknown} work
 */
export async function press(button, work) {
  // A button that is truly disabled would drop the keyboard's focus.
  if (button.hasAttribute("aria-disabled")) {
    return;
  }
  const outcome = work();
  if (outcome instanceof Promise) {
    hasBegunWork = true;
    button.setAttribute("aria-disabled", "true");
    try {
      await outcome;
      await rest();
    } finally {
      button.removeAttribute("aria-disabled");
    }
  }
}

/** Typing ends it early, since the next press is then meant. */
function rest() {
  const signal = AbortSignal.timeout(REST);
  return new Promise((resolve) => {
    signal.addEventListener("abort", resolve);
    addEventListener("input", resolve, { signal });
  });
}
