// Starting an audit, which ends the one that is open.

import { openDialog } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { form, submit } from "../ui/forms.js";
import { sessionLink } from "../ui/navigation.js";

/** @import { Scope } from "../session/screen.js" */

/** Asks first if that would cut another short. @param {Scope} scope @param {Partial<Wire<"NewAudit">>} request */
export async function startAudit({ api, session }, request) {
  const start = async () => {
    await api.startAudit(request);
    location.assign(sessionLink(session.id, "audit/label"));
  };
  const [last] = (await api.audits(1)).audits;
  if (!last || last.ended || !last.remaining) return start();
  const cost = `It still waits for ${count(last.remaining, "answer")}, and would take no more. Its figures so far stay.`;
  const dialog = openDialog(
    "End the open audit?",
    form(
      "stack",
      () => start().then(() => dialog.close()),
      h("p", {}, cost),
      submit("End it and start the new one", "danger"),
    ),
  );
}
