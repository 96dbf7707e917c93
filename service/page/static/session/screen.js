// One session: its tabs, and what every view of it is given.

import { takeFilesFrom } from "../api/files.js";
import { pause, request } from "../api/http.js";
import { annotatorOf, guestName, isBlind } from "../api/identity.js";
import { outbox } from "../api/outbox.js";
import { RowsApi } from "../api/rows.js";
import { SessionApi } from "../api/session.js";
import { deskView } from "../desk/view.js";
import { driftView } from "../drift/view.js";
import { findingView } from "../finding/view.js";
import { GRID_PATH, gridView, hasGrid } from "../grid/view.js";
import { auditWithGuesses } from "../guesses/audit.js";
import { reviewView } from "../lists/review.js";
import { searchView } from "../lists/search.js";
import { modelView } from "../model/view.js";
import { settingsView } from "../settings/view.js";
import { teamView } from "../team/view.js";
import { openDialog, table } from "../ui/blocks.js";
import { tagKeys } from "../tags/picker.js";
import { MOST_KEYED, ownClasses, takesNone } from "../ui/classes.js";
import { h } from "../ui/dom.js";
import { bindKeys } from "../ui/keys.js";
import { sessionLink } from "../ui/navigation.js";
import { newKeysNotice } from "./keys.js";
import { header } from "./shell.js";
import { onRenewed, watchSession } from "./watch.js";

/**
 * @import { Answer } from "../api/outbox.js"
 * @import { Screen } from "../main.js"
 */

/**
 * @typedef {object} Scope
 * @property {SessionApi} api
 * @property {RowsApi} rows
 * @property {number} revision Of the pool, as the view shows it.
 * @property {Wire<"Identity">} me
 * @property {string} annotator The key that signs their answers.
 * @property {(annotator: string) => string} nameOf
 * @property {Wire<"SessionInfo">} session Renewed while the view is open.
 * @property {Ground} ground
 * @property {Wire<"Pool"> | null} pool None for a reader, who may not see it.
 * @property {Wire<"Column">[]} columns The pool's.
 * @property {(answer: Omit<Answer, "sessionId" | "annotator" | "holder">) => Promise<boolean>} save
 * @property {() => void} showKeys
 * @property {AbortSignal} signal Ends when the user leaves the view.
 */

/**
 * @typedef {object} Tab
 * @property {string} name
 * @property {string} path
 * @property {string} [key]
 * @property {Wire<"Identity">["role"][]} [roles] By default, all.
 * @property {Wire<"SessionInfo">["goal"]} [goal] By default, both.
 * @property {Ground} [ground] By default, the classes and columns.
 * @property {boolean} [labels] Whether its keys label.
 * @property {(scope: Scope, path: string) => HTMLElement | Promise<HTMLElement>} view
 */

/** @typedef {(keyof Wire<"SessionInfo">)[]} Ground What a view is built on, and does not follow in place. */

/** @type {Ground} */
const GROUND = ["classes", "descriptions", "dropped_columns", "guess_columns"];
/** @type {Ground} */
const DESK_GROUND = [...GROUND, "instructions", "budget", "show_guesses"];

/** Desks that open under another tab. @type {Record<string, "audit" | "review">} */
const DESKS = { "audit/label": "audit", "review/label": "review" };
const SETTLE_SECONDS = 2;

/** @type {Tab[]} */
const TABS = [
  {
    name: "Label",
    path: "",
    key: "l",
    roles: ["admin", "labeler"],
    ground: DESK_GROUND,
    labels: true,
    view: (scope, path) =>
      path === GRID_PATH && hasGrid(scope) ? gridView(scope) : deskView(scope, "band"),
  },
  {
    name: "Search",
    path: "search",
    key: "/",
    roles: ["admin", "labeler"],
    labels: true,
    view: searchView,
  },
  { name: "Progress", path: "progress", key: "p", goal: "find", view: findingView },
  { name: "Model", path: "model", key: "m", view: modelView },
  {
    name: "Review",
    path: "review",
    key: "r",
    roles: ["admin", "labeler"],
    labels: true,
    view: reviewView,
  },
  { name: "Audit", path: "audit", key: "a", goal: "classify", view: auditWithGuesses },
  { name: "Drift", path: "drift", roles: ["admin"], view: driftView },
  { name: "Team", path: "team", roles: ["admin"], ground: [], view: teamView },
  { name: "Settings", path: "settings", roles: ["admin"], ground: [], view: settingsView },
];

/** @param {string} id @param {string} path @param {AbortSignal} signal @returns {Promise<Screen>} */
export async function sessionScreen(id, path, signal) {
  // A view should show what was answered a moment ago.
  outbox.send();
  await Promise.race([outbox.emptied(), pause(SETTLE_SECONDS)]);
  const scope = await loadScope(id, signal);
  const tabs = tabsFor(scope.me, scope.session);
  const tab = tabs.find((tab) => tab.path === path.split("/")[0]) ?? tabs[0];
  const atDesk = Object.hasOwn(DESKS, path) && scope.me.role !== "reader";
  scope.ground = atDesk ? DESK_GROUND : (tab.ground ?? GROUND);
  const notice = atDesk || tab.labels ? newKeysNotice(scope) : null;
  const content = atDesk ? deskView(scope, DESKS[path]) : await tab.view(scope, path);

  signal.throwIfAborted();
  watchSession(scope);
  for (const { key, path } of tabs) {
    if (key) bindKeys(document, { [key]: () => location.assign(sessionLink(id, path)) }, signal);
  }
  bindKeys(document, { "?": scope.showKeys }, signal);
  const links = tabs.map((each) =>
    h("a", { href: sessionLink(id, each.path), "aria-current": each === tab && "page" }, each.name),
  );
  const title = () => `${tab.name} · ${scope.session.name}`;
  onRenewed(scope, () => (document.title = `${title()} · sparseband`));
  const nav = h("nav", { "aria-label": "Session" }, links);
  return {
    title: title(),
    notice,
    content,
    header: header(scope.me, { scope, tabs: nav }),
  };
}

/** @param {string} id @param {AbortSignal} signal @returns {Promise<Scope>} */
async function loadScope(id, signal) {
  const api = new SessionApi(id, signal);
  const options = { token: api.token, signal };
  /** @type {[Wire<"Identity">, Wire<"SessionInfo">]} */
  const [me, session] = await Promise.all([request("GET", "me", options), api.info()]);
  const annotator = annotatorOf(me);
  const [pool, names] =
    me.role === "reader"
      ? [null, new Map()]
      : await Promise.all([request("GET", `pools/${session.pool_id}`, options), api.names()]);
  const chosen = !me.name && guestName();
  if (chosen && chosen !== names.get(annotator))
    names.set(annotator, await api.rename(annotator, chosen));
  /** @type {Scope["save"]} */
  const save = (answer) => outbox.add({ ...answer, sessionId: id, annotator, holder: me.name });
  takeFilesFrom(session.pool_id, api.token);
  const showKeys = () => openKeyList(tabsFor(me, session), session);
  return {
    api,
    rows: new RowsApi(session.pool_id, api.token, signal),
    revision: session.pool_revision,
    me,
    annotator,
    nameOf: (key) => names.get(key) ?? key,
    session,
    ground: GROUND,
    pool,
    columns: pool?.columns ?? [],
    save,
    showKeys,
    signal,
  };
}

/** @param {Wire<"Identity">} me @param {Wire<"SessionInfo">} session */
function tabsFor(me, session) {
  const hidden = isBlind({ me, session }) ? ["model", "audit"] : []; // they rest on others' votes
  return TABS.filter(({ path }) => !hidden.includes(path)).filter(
    ({ roles, goal = session.goal }) => goal === session.goal && (roles?.includes(me.role) ?? true),
  );
}

/** @param {Tab[]} tabs @param {Wire<"SessionInfo">} session */
function openKeyList(tabs, session) {
  const classes = ownClasses(session);
  const keys = [
    ...(session.tags.length
      ? tagKeys(session.tags)
      : classes.length > MOST_KEYED
        ? [
            ["Enter", "Label as the class that your letters found"],
            ["Alt", "Hold it for the keys below while you type a class"],
          ]
        : classes.map((name, index) => [`${index + 1}`, `Label as ${name}`])),
    ...(takesNone(session) ? [["0", "None of these"]] : []),
    ["S", "Skip"],
    ["U", "Undo"],
    ["I", "Show or hide the instructions"],
    ["N", "Write a note on the item"],
    ["G", "Show the model’s guess"],
    ["V", "Open or leave the grid, where a tile’s letter marks it and Enter saves"],
    ["J", "Next row of a list"],
    ["K", "Previous row"],
    ["Y", "Accept the suggestion for a guess under Review"],
    ["O", "Keep that guess"],
    ["C", "Choose a row’s class by name"],
    ...tabs.flatMap(({ key, name }) => (key ? [[key.toUpperCase(), `Go to ${name}`]] : [])),
  ];
  openDialog(
    "Keys",
    table(
      "Keys",
      ["Action", "Key"],
      keys.map(([key, action]) => [action, h("kbd", {}, key)]),
    ),
  );
}
