// The router: the address's fragment chooses the screen.

import { ApiError, isAbort, pause, persist } from "./api/http.js";
import { credentials, onIdentityChange, tokenFor } from "./api/identity.js";
import { outbox } from "./api/outbox.js";
import { joinScreen, signInScreen } from "./session/access.js";
import { sessionScreen } from "./session/screen.js";
import { header } from "./session/shell.js";
import { notices } from "./session/unsaved.js";
import { startScreen } from "./start/screen.js";
import { linkButton, state } from "./ui/blocks.js";
import { fill, h } from "./ui/dom.js";
import { isOccupied, keepingDrafts, unoccupied } from "./ui/drafts.js";

/** @typedef {{title: string, content: HTMLElement, header?: HTMLElement, notice?: HTMLElement | null}} Screen */

const SLOW_SECONDS = 0.4;

const top = h("header", { class: "top" });
const main = h("main", { tabindex: -1 });
/** Ends with the screen that is shown. */
let visit = new AbortController();
/** Ends with the one that is being built to replace it. */
let renewal = new AbortController();
/** Whose screen is shown. Null while it is loading, or if it is nobody's. @type {{token?: string} | null} */
let holder = null;

function address() {
  const [, sessionId, view = ""] =
    /^#\/sessions\/([\w-]+)(?:\/([^?]*).*)?$/.exec(location.hash) ?? [];
  const [, code] = /^#\/join\/([\w-]+)/.exec(location.hash) ?? [];
  return { sessionId, view, code };
}

/** @param {AbortSignal} signal Ends when the user leaves the screen. @returns {Promise<Screen>} */
async function route(signal) {
  const { sessionId, view, code } = address();
  if (code) return joinScreen(code);
  onIdentityChange(sessionId, renew, signal);
  return sessionId ? sessionScreen(sessionId, view, signal) : startScreen(signal);
}

/** Leaves the screen, with all that was begun on it. */
async function navigate() {
  visit.abort();
  renewal.abort();
  const { signal } = (visit = new AbortController());
  holder = null;
  main.inert = true; // what is on screen now is about to be replaced
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  let shown = false;
  const showWaiting = (/** @type {string} */ title, /** @type {string} */ whatNext) => {
    shown = true;
    if (signal.aborted) return;
    fill(main, h("h1", { class: "unseen" }, title), state(title, whatNext));
    main.inert = false;
  };
  pause(SLOW_SECONDS).then(() => shown || showWaiting("Loading…", "This takes a moment."));
  const onFailure = (/** @type {ApiError} */ { message }) =>
    showWaiting("Waiting for the server", `${message} This page keeps trying.`);
  const tokens = credentials().length;
  const screen = await persist(() => route(signal), onFailure).catch(failureScreen);
  shown = true;
  // A token was refused and forgotten. Another may do, or the server may need none.
  if (credentials().length < tokens && !signal.aborted) return void navigate();
  if (!signal.aborted) {
    show(screen);
    scrollTo(0, 0);
  }
  outbox.changed(); // with other tokens, other answers can be sent
}

/** Builds the same screen anew. The old one works until the new one takes over from it. */
async function renew() {
  if (!holder || holder.token !== tokenFor(address().sessionId)) return navigate();
  if (renewal !== visit) renewal.abort();
  const next = (renewal = new AbortController());
  await unoccupied();
  if (next.signal.aborted) return;
  const screen = await persist(() => route(next.signal)).catch(failureScreen);
  if (next.signal.aborted) return;
  if (isOccupied()) return void renew(); // what is done in the dialog would outdate this screen
  visit.abort();
  visit = next;
  keepingDrafts(document.body, () => show(screen));
}

/** @param {Screen} screen */
function show(screen) {
  holder = screen.header ? { token: tokenFor(address().sessionId) } : null;
  document.title = `${screen.title} · sparseband`;
  top.replaceChildren(screen.header ?? header());
  const title = !screen.content.querySelector("h1") && h("h1", { class: "unseen" }, screen.title);
  main.replaceChildren(title || "", screen.notice ?? "", screen.content);
  main.inert = false;
  const first = /** @type {HTMLElement | null} */ (main.querySelector("[data-focus]"));
  (first ?? main).focus({ preventScroll: true });
}

/** @param {Error} error @returns {Screen} */
function failureScreen(error) {
  if (error instanceof ApiError && error.status === 401) return signInScreen();
  if (!(error instanceof ApiError || isAbort(error))) reportError(error);
  const gone = error instanceof ApiError && error.sessionIsGone;
  const [title, reason] = gone
    ? ["This session is gone", "An admin has deleted it, or its address is mistyped."]
    : ["This cannot be opened", error.message];
  return { title, content: state(title, reason, linkButton("#/", "See all sessions", "primary")) };
}

fill(document.body, top, notices(), main);
fill(top, header());
addEventListener("hashchange", navigate);
addEventListener("refresh", renew);
addEventListener("restart", navigate);
addEventListener("click", ({ target }) => {
  // A link to the current address changes no hash, yet should start the screen afresh.
  if (target instanceof Element && target.closest("a")?.href === location.href) navigate();
});
addEventListener("unauthenticated", () => holder && navigate());
addEventListener("unhandledrejection", (event) => isAbort(event.reason) && event.preventDefault());
navigate();
