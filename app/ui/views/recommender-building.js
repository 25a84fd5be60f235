// Building a recommender, which keeps the choices that were tried on the page.

import { currentAddress, jobAddress, navigate, toFields, withQuery } from "../core/address.js";
import { send } from "../core/api.js";
import { h } from "../core/dom.js";
import { recommenderRequest, runJob } from "../core/jobs.js";
import { listOf } from "../core/labels.js";
import { assignNames } from "../core/names.js";
import { form } from "../parts/forms.js";
import { joinWithAnd } from "../parts/items.js";
import { hasSubstitutes } from "../parts/measures.js";
import { notice } from "../parts/messages.js";

/**
 * The request for a recommender like this job, without the address's items never to suggest.
 * @param {Job} job
 * @param {Fields} changes
 * @returns {[path: string, fields: Fields]}
 */
function requestLike(job, changes) {
  const [path, fields] = recommenderRequest(job);
  const own = job.kind === "recommender" ? job.parameters : fields;
  const excluded = [...listOf(own.exclude_items), ...currentAddress().query.getAll("exclude")];
  return [path, { ...own, ...changes, exclude_items: [...new Set(excluded)] }];
}

/** Goes to the new recommender, with the same basket. */
function show(/** @type {Job} */ built) {
  const tried = { ...toFields(currentAddress().query), exclude: null };
  navigate(withQuery(`${jobAddress(built)}/recommend`, tried));
}

/** @type {(job: Job, changes: Fields) => Promise<void>} */
const build = async (job, changes) => show(await send("POST", ...requestLike(job, changes)));

/** @param {JobContext} context */
const canBePersonal = ({ job, profile }) =>
  Boolean(profile.read_as.customer_column) && !job.parameters.personal && !hasSubstitutes(job);

/**
 * For a job that is not a recommender.
 * @param {JobContext} context
 */
export function firstRecommenderOffer(context) {
  const words = h(
    "p",
    {},
    h("strong", {}, "For good suggestions, start with a recommender. "),
    "It has the best partners of every item, with nothing to tune. Below, only this job’s rules are used.",
  );
  const personal =
    canBePersonal(context) &&
    h(
      "label",
      { class: "check" },
      h("input", { type: "checkbox", name: "personal", value: "true" }),
      "Keep what each customer has bought, for personal offers",
    );
  const submit = (/** @type {Fields} */ values) => build(context.job, values);
  return notice(words, form("Build a recommender", submit, personal));
}

/**
 * For a recommender that does not know its customers.
 * @param {JobContext} context
 */
export function personalOffer(context) {
  const words = "A recommender that keeps what each customer has bought can suggest for each.";
  const submit = () => build(context.job, { personal: true });
  return (
    canBePersonal(context) &&
    notice(h("p", {}, words), form("Build one for personal offers", submit))
  );
}

/**
 * For a recommender that still suggests items which the page leaves out.
 * @param {JobContext} context
 */
export function rebuildOffer({ job, signal }) {
  async function rebuild() {
    if (!job.names.length) return build(job, {});
    const status = h("strong", { role: "status" }, " Building it. Keep this tab open.");
    words.append(status);
    // It goes on when the user moves to another view.
    const built = await runJob(...requestLike(job, {})).finally(() => status.remove());
    await assignNames(built, job.names);
    if (!signal.aborted) show(built);
  }
  const names = joinWithAnd(job.names.map((name) => `“${name}”`));
  const words = h(
    "p",
    {},
    h("strong", {}, "So far only this page leaves these out. "),
    "A shop that asks this recommender still gets them.",
    names && ` The new one will take over as ${names}.`,
  );
  return notice(words, form("Build it again without them", rebuild));
}
