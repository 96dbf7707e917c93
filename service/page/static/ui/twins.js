// Finding an element's twin: the one that stands for it after its part of the page is built anew.

/** What a person knows it by, and the row that it is in. @param {Element} element */
function nameOf(element) {
  const item = element.closest(".row")?.getAttribute("data-item");
  const caption = element.closest("label")?.querySelector("span");
  const isNamedByText = element.matches("a, button, summary");
  return JSON.stringify([
    item,
    element.getAttribute("name"),
    element.ariaLabel ?? caption?.textContent ?? (isNamedByText && element.textContent),
  ]);
}

/**
 * Call it before the change, and its result afterwards.
 * @template {Element} T
 * @param {Element} root
 * @param {T} element
 * @returns {() => T | undefined}
 */
export function twinOf(root, element) {
  const name = nameOf(element);
  const namesakes = () =>
    /** @type {T[]} */ (
      [...root.querySelectorAll(element.localName)].filter((other) => nameOf(other) === name)
    );
  const before = namesakes();
  return () => {
    if (element.isConnected) return element;
    // Where one of several has come or gone, a place no longer tells which is which.
    const now = namesakes();
    return now.length === before.length ? now[before.indexOf(element)] : undefined;
  };
}

/** Call it before a change inside `root`. Its result puts the focus and the caret back. @param {Element} root */
export function holdFocus(root) {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLElement) || focused === root || !root.contains(focused)) return null;
  const row = /** @type {HTMLElement | null} */ (focused.closest(".row"));
  const twins = [focused, row].flatMap((element) => (element ? [twinOf(root, element)] : []));
  const { selectionStart, selectionEnd, selectionDirection } = /** @type {any} */ (focused);
  return () => {
    const twin = /** @type {any} */ (twins.map((find) => find()).find(Boolean));
    twin?.focus({ preventScroll: true });
    if (selectionStart != null)
      twin?.setSelectionRange?.(selectionStart, selectionEnd, selectionDirection);
  };
}
