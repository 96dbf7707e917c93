// Review: open work first, then what is settled, and what was answered.

import { outbox } from "../api/outbox.js";
import { guessReport } from "../guesses/report.js";
import { suspects } from "../guesses/suspects.js";
import { onRowsChanged } from "../session/changes.js";
import { downloads } from "../session/downloads.js";
import { newsNote } from "../session/news.js";
import { unknownPanel } from "../tags/unknown.js";
import { figures, folded, linkButton, note, panel, state, table } from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { errorLine, reporting } from "../ui/forms.js";
import { sessionLink } from "../ui/navigation.js";
import { doubtfulNote } from "./doubtful.js";
import { filterBar } from "./filters.js";
import { history } from "./history.js";
import { bindListEntry } from "./rows.js";
import { askSkippedAgain } from "./skipped.js";
import { disagreements, doubts, edited, notes } from "./work.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Filters } from "./filters.js"
 */

const MOST_FIGURES = 4;

/**
 * @typedef {object} List
 * @property {string} title
 * @property {string | null} intro
 * @property {(scope: Scope, filters: Filters) => Promise<HTMLElement | null>} load
 * @property {boolean} [open] Work to go through, whose rows stay in place as they are answered.
 * @property {boolean} [forAll] By default, only for admins.
 * @property {boolean} [guesses] Whether it is only for sessions with guesses to check, or without.
 */

/** @type {List[]} */
const LISTS = [
  {
    title: "Ties",
    intro:
      "What is tied is left out of the model until you choose the label, which is then a ruling.",
    load: (scope, filters) => disagreements(scope, { ...filters, tied: true }),
    open: true,
  },
  {
    title: "Changed since they were labeled",
    intro:
      "Each label still counts, but may no longer fit. Choose it again to confirm it, or choose another.",
    load: edited,
    open: true,
    forAll: true,
  },
  {
    title: "Worth a second look",
    intro: "The model doubts these labels most. Confirm or correct them.",
    load: doubts,
    open: true,
    guesses: false,
  },
  {
    title: "Worth a second look",
    intro:
      "Guesses and labels, the likeliest to be wrong first. Press J to start, then Y to accept the suggestion or O to keep what is there.",
    load: suspects,
    open: true,
    guesses: true,
  },
  {
    title: "Disagreements",
    intro: "These have a label in force. Confirm or overrule it.",
    load: (scope, filters) => disagreements(scope, { ...filters, tied: false, ruled: false }),
    open: true,
  },
  { title: "Notes", intro: null, load: notes, forAll: true },
  {
    title: "Settled",
    intro: "Disagreements that a ruling has ended.",
    load: (scope, filters) => disagreements(scope, { ...filters, ruled: true }),
  },
  {
    title: "History",
    intro: "The newest first. You can correct each label where it stands.",
    load: history,
    forAll: true,
  },
];

/** @param {Scope} scope */
export async function reviewView(scope) {
  const { api, me, session, signal } = scope;
  const admin = me.role === "admin";
  const lastEvent = async () => (await api.history({ limit: 1 })).events.at(0)?.number ?? 0;
  let known = await lastEvent();
  const agreement = admin ? await api.agreement() : null;
  const annotators = agreement?.annotators ?? [];
  const byPrograms = annotators.some(({ source, labels }) => source === "automated" && labels > 0);
  const inColumns = session.guess_columns.length > 0;
  const toCheck = session.goal === "classify" && (inColumns || byPrograms);
  const report = admin && (inColumns || toCheck) ? guessReport(scope) : null;
  const lists = reviewLists(scope, toCheck);
  await lists.filter({});
  const top = h("div", { class: "stack" }, agreement && summary(scope, agreement));
  let counts = 0;
  const recount = async () => {
    const turn = ++counts;
    const now = admin && (await api.agreement());
    if (now && turn === counts) fill(top, summary(scope, now));
  };

  // A failure here is left to the outbox, which tells of trouble.
  outbox.onReceipt(session.id, signal, ({ recorded }) => {
    known += recorded;
    Promise.all([recount(), lists.follow()]).catch(() => {});
  });
  const news = newsNote(scope, "There are newer answers.", async () => {
    const behind = (await lastEvent()) > known && !outbox.waiting().length;
    if (behind) await recount();
    return behind;
  });
  bindListEntry(signal);

  const error = errorLine();
  const filter = (/** @type {Filters} */ filters) => reporting(error, () => lists.filter(filters));
  onRowsChanged(scope, ({ own }) =>
    reporting(error, async () => {
      known = await lastEvent();
      await Promise.all([recount(), own ? lists.follow() : lists.reload()]);
    }),
  );
  return h(
    "div",
    { class: "page medium" },
    top,
    report?.left,
    doubtfulNote(scope),
    toCheck &&
      !admin &&
      note(
        "info",
        "Some rows have a guess that may be wrong.",
        h("a", { href: sessionLink(session.id, "review/label") }, "Check them"),
      ),
    (session.abstained > 0 || annotators.some(({ source }) => source === "automated")) &&
      note(
        "info",
        "A program has answered here. Its skips and its most doubted labels need a person.",
        h("a", { href: sessionLink(session.id, "review/label") }, "Go through them"),
      ),
    (known > 0 || (admin && toCheck)) &&
      filterBar(scope, [...new Set(annotators.map(({ annotator }) => annotator))], filter),
    error,
    admin && (await unknownPanel(scope)),
    lists.open,
    report?.sources,
    askSkippedAgain(scope),
    admin && downloads(scope),
    lists.records,
    news,
  );
}

/** @param {Scope} scope @param {boolean} toCheck Whether it has guesses to check. */
function reviewLists(scope, toCheck) {
  const theirs = LISTS.filter(({ forAll }) => forAll || scope.me.role === "admin");
  const parts = theirs
    .filter(({ guesses = toCheck }) => guesses === toCheck)
    .map((list) => ({
      ...list,
      place: h("div", { class: "stack" }),
      turn: 0,
    }));
  const nothing = h("div", { class: "stack" });
  /** @type {Filters} */
  let filters = {};
  let atWork = -1;
  parts.forEach(({ place }, number) => place.addEventListener("focusin", () => (atWork = number)));
  const load = (/** @type {typeof parts} */ chosen) =>
    Promise.all(
      chosen.map(async (part) => {
        const turn = ++part.turn;
        const rows = await part.load(scope, filters);
        if (turn === part.turn) fill(part.place, rows && panel(part.title, part.intro, rows));
      }),
    );
  return {
    open: parts.filter(({ open }) => open).map(({ place }) => place),
    records: [...parts.filter(({ open }) => !open).map(({ place }) => place), nothing],
    /** @param {Filters} wanted */
    async filter(wanted) {
      filters = wanted;
      await load(parts);
      const empty = parts.every(({ place }) => !place.hasChildNodes());
      fill(nothing, empty && h("div", { class: "panel" }, emptyState(scope, filters)));
    },
    reload() {
      return this.filter(filters);
    },
    /** Renews the lists below the one being worked in, so that nothing above it moves. */
    follow: () => load(parts.slice(atWork + 1).filter(({ open }) => !open)),
  };
}

/** @param {Scope} scope @param {Filters} filters */
function emptyState({ session }, filters) {
  return Object.keys(filters).length
    ? state("No answer fits", "Try fewer filters.")
    : state(
        "Nothing has been labeled yet",
        "Each answer will be listed here, where you can correct it.",
        linkButton(sessionLink(session.id), "Start labeling", "primary"),
      );
}

/** @param {Scope} scope @param {Wire<"Agreement">} agreement */
function summary({ session }, { classes, ties, alpha }) {
  const counts = session.classes.map((name) => ({ name, labels: classes[name] ?? 0 }));
  const few = counts.length <= MOST_FIGURES;
  const [kind, kinds] = session.tags.length ? ["Tag", "tags"] : ["Class", "classes"];
  const title = `Labels by ${kind.toLowerCase()}`;
  /** @type {[string, string][]} */
  const labeled = few
    ? counts.map(({ name, labels }) => [`labeled ${name}`, whole(labels)])
    : [
        ["labeled", whole(counts.reduce((sum, { labels }) => sum + labels, 0))],
        [
          `${kinds} with labels`,
          `${counts.filter(({ labels }) => labels).length} of ${counts.length}`,
        ],
      ];
  const rows = counts.map(({ name, labels }) => [chip(session.classes, name), whole(labels)]);
  return [
    figures([
      ...labeled,
      ties > 0 && [ties === 1 ? "tie to settle" : "ties to settle", whole(ties)],
      alpha !== null && ["Krippendorff’s alpha", alpha.toFixed(2).replace("-", "−")],
    ]),
    !few && folded(title, table(title, [kind, "Labels"], rows)),
  ];
}
