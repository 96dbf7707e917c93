// Asking the router for another screen.

/** Builds the current screen anew, from what the server says now. Nothing typed is lost. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}

/** Opens the current address as if for the first time. */
export function restart() {
  dispatchEvent(new Event("restart"));
}

/** @param {string} sessionId */
export function sessionLink(sessionId, view = "") {
  return `#/sessions/${sessionId}${view && `/${view}`}`;
}
