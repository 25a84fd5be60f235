// The form for another mining job on the same data.

import { toFields, withQuery } from "../core/address.js";
import { card, collapsible, h } from "../core/dom.js";
import { miningParameters, startJob } from "../core/jobs.js";
import { listOf } from "../core/labels.js";
import { categoryField } from "../parts/categories.js";
import { dateQuestion } from "../parts/dataset-versions.js";
import {
  alternatives,
  checkbox,
  fieldGrid,
  form,
  numberField,
  selectField,
  valuesOf,
} from "../parts/forms.js";
import { itemsField } from "../parts/items.js";
import { selectionFields } from "../parts/selection.js";
import { thresholdFields } from "./ladder.js";

const DEFAULT_FINDINGS = 100;

/** @type {[string, string][]} */
const TARGETS = [
  ["frequent", "All frequent ones"],
  ["closed", "Closed: no larger one has the same baskets"],
  ["maximal", "Maximal: no larger one is frequent"],
  ["generators", "Generators: no smaller one has the same baskets"],
];
/** @type {[string, string][]} */
const ALGORITHMS = [
  ["auto", "Whichever is faster"],
  ["vbm", "VBM: compressed bit vectors"],
  ["dhp", "DHP: perfect hashing"],
];

/**
 * @param {ViewContext} context
 * @param {Fields} changes To the job's own parameters.
 */
export const askAddress = (context, changes = {}) => withQuery(`${context.path}/ask`, changes);

/**
 * The job's parameters, overridden by those in the address.
 * @param {ViewContext} context
 * @returns {Fields}
 */
function startingValues({ job, query }) {
  const parameters = miningParameters(job);
  if (parameters.top_rules) parameters.top_k = null;
  if (["min_count", "min_support", "top_k"].some((name) => query.has(name))) {
    parameters.min_count = parameters.min_support = parameters.top_k = null;
  }
  if (query.has("min_confidence")) parameters.top_rules = parameters.best_effort = null;
  return { ...parameters, ...toFields(query) };
}

/**
 * @param {ViewContext} context
 * @returns {View}
 */
export function askView(context) {
  /** @type {Fields} */
  const values = history.state ?? startingValues(context);
  const thresholds = ["min_count", "min_support", "top_k", "min_confidence"];
  const hasThresholds = !values.top_rules && thresholds.some((name) => values[name] != null);
  const howMany = () => numberField("top_rules", values.top_rules ?? DEFAULT_FINDINGS);
  /** @type {(name: string, help: string) => Child} */
  const limit = (name, help) =>
    categoryField(context, name, values[name], { none: "No such limit", help });
  const limits = () => [
    limit("across", "For cross-selling, such as from Dairy to Bakery."),
    limit("within", "Such as from one dairy item to another."),
  ];
  const goals = alternatives("What to look for", [
    {
      title: "Strongest findings",
      help: "What goes together most, beyond what chance gives in baskets of the same size. Nothing to tune.",
      controls: fieldGrid(howMany(), limits()),
    },
    {
      title: "Pairs that avoid each other",
      help: "What meets less often than chance gives in baskets of the same size.",
      controls: [
        fieldGrid(
          howMany(),
          limit("within", "Pairs across categories are mostly different kinds of trip."),
        ),
        h("input", { type: "hidden", name: "direction", value: "negative" }),
      ],
      chosen: String(values.direction) === "negative",
    },
    {
      title: "Everything above thresholds",
      help: "Every combination and rule that is common and sure enough.",
      controls: [
        thresholdFields(context, hasThresholds ? values : {}),
        ruleFields(values, hasThresholds),
        fieldGrid(limits()),
      ],
      chosen: hasThresholds,
    },
  ]);
  const content = form(
    "Find them",
    (chosen) => startJob("/v1/jobs", { ...chosen, dataset_id: context.datasetId }),
    card("What to look for", goals),
    card("In which baskets", selectionFields(context, values)),
    card("Among which items", itemFields(context, values)),
    h("section", { class: "card" }, collapsible("Method", methodFields(values))),
  );
  content.classList.add("long");
  // The browser keeps what has been filled in, for Back and for a reload.
  for (const type of ["change", "click", "focusout"]) {
    const saveToHistory = () => history.replaceState(valuesOf(content), "");
    content.addEventListener(type, saveToHistory, { signal: context.signal });
  }
  return { content: [dateQuestion(context), content] };
}

/**
 * @param {Fields} values
 * @param {boolean} wasAsked
 */
const ruleFields = (values, wasAsked) => [
  fieldGrid(
    numberField("min_confidence", wasAsked ? values.min_confidence : 0.5, {
      help: "How often a rule must hold. Leave it blank for combinations alone.",
    }),
    numberField("min_lift", values.min_lift, {
      placeholder: "Any",
      help: "2 means twice as often as in all baskets.",
    }),
    numberField("max_consequent_length", wasAsked ? values.max_consequent_length : null, {
      placeholder: "Any",
    }),
    numberField("max_p_value", values.max_p_value, {
      placeholder: "No test",
      help: "0.05 keeps only rules that independent items would not give. Big baskets still can.",
    }),
  ),
  checkbox("drop_redundant", values.drop_redundant),
];

/**
 * @param {ViewContext} context
 * @param {Fields} values
 */
function itemFields(context, values) {
  /** @type {(name: string, help: string) => Child} */
  const items = (name, help) => itemsField(context, name, listOf(values[name]), { help });
  return fieldGrid(
    items("must_contain", "Every result holds them all."),
    items("consequent_items", "Only these may follow the arrow."),
    items("exclude_items", "Such as postage or bags."),
    numberField("max_length", values.max_length, { placeholder: "Any" }),
  );
}

/** @param {Fields} values */
const methodFields = (values) => [
  fieldGrid(
    selectField("target", TARGETS, values.target),
    selectField("algorithm", ALGORITHMS, values.algorithm, { help: "All give the same result." }),
  ),
  checkbox("as_published", values.as_published),
];
