// The form for another mining job on the same data.

import { toFields, withQuery } from "../core/address.js";
import { card, collapsible, h } from "../core/dom.js";
import { miningParameters, selectionOf, startJob } from "../core/jobs.js";
import { listOf } from "../core/labels.js";
import { categoryField } from "../parts/categories.js";
import { dateQuestion } from "../parts/dataset-versions.js";
import {
  alternatives,
  checkbox,
  columnsField,
  fieldGrid,
  form,
  keptValues,
  numberField,
  optionsField,
  selectField,
  valuesOf,
} from "../parts/forms.js";
import { itemsField } from "../parts/items.js";
import { segmentOptions, selectionFields } from "../parts/selection.js";
import { THRESHOLDS, thresholdFields } from "./ladder.js";

const DEFAULT_FINDINGS = 100;
const NARROWING = [
  "min_confidence",
  "min_lift",
  "min_count",
  "min_support",
  "max_p_value",
  "chance",
];
/** @type {Record<string, string>} */
const DEFAULTS = {
  chance: "matched",
  min_length: "1",
  p_adjust: "holm",
  shards: "1",
  top_k: "1000",
};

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
 * The job's parameters, overridden by those in the address. A threshold there asks for everything
 * above thresholds, unless `top_rules` is there too.
 * @param {ViewContext} context
 * @returns {Fields}
 */
function startingValues({ job, query }) {
  const parameters = miningParameters(job);
  const asked = toFields(query);
  if (THRESHOLDS.some((name) => name in asked)) {
    for (const name of THRESHOLDS) parameters[name] = null;
  }
  if (parameters.top_rules && [...THRESHOLDS, "min_confidence"].some((name) => name in asked)) {
    parameters.top_rules = parameters.top_k = null;
  }
  return { ...parameters, ...asked };
}

/**
 * @param {ViewContext} context
 * @returns {View}
 */
export function askView(context) {
  /** @type {Fields} */
  const values = history.state ?? startingValues(context);
  /** @type {HTMLFormElement | undefined} */
  let content;
  // Items are those of the baskets and the level that the form has at the moment.
  const itemSource = {
    profile: context.profile,
    get items() {
      const parameters = content ? valuesOf(content) : values;
      const selection = { ...selectionOf({ parameters }), add_items: parameters.add_items };
      return withQuery(`/v1/datasets/${context.datasetId}/items`, selection);
    },
  };
  const element = form(
    "Find them",
    (chosen) => startJob("/v1/jobs", { ...chosen, dataset_id: context.datasetId }),
    card("What to look for", goals(context, values, itemSource)),
    card("In which baskets", selectionFields(context, values)),
    card("Among which items", itemFields(itemSource, values)),
    h("section", { class: "card" }, collapsible("Method", methodFields(values))),
  );
  content = element;
  element.classList.add("long");
  // The browser keeps what has been filled in, for Back and for a reload.
  for (const type of ["change", "click", "focusout"]) {
    const saveToHistory = () => history.replaceState(valuesOf(element), "");
    element.addEventListener(type, saveToHistory, { signal: context.signal });
  }
  return { content: [dateQuestion(context), element] };
}

/** @typedef {Pick<ViewContext, "items" | "profile">} ItemSource */

/**
 * @param {ViewContext} context
 * @param {Fields} values
 * @param {ItemSource} itemSource
 */
function goals(context, values, itemSource) {
  const { read_as } = context.profile;
  const hasThresholds =
    !values.top_rules && [...THRESHOLDS, "min_confidence"].some((name) => values[name] != null);
  const isNegative = !hasThresholds && values.direction === "negative";
  const howMany = () => numberField("top_rules", values.top_rules ?? DEFAULT_FINDINGS);
  /** @type {(name: string, help: string) => Child} */
  const limit = (name, help) =>
    categoryField(context, name, values[name], { none: "No such limit", help });
  const limits = () => [
    limit("across", "For cross-selling, such as from Dairy to Bakery."),
    limit("within", "Such as from one dairy item to another."),
  ];
  const given = () =>
    columnsField("given", segmentOptions(context.profile), values.given, {
      none: "Nothing",
      help: "What a store or a season explains is then no finding.",
    });
  const hasMoney = Boolean(read_as.price_column ?? read_as.value_column);
  return alternatives("What to look for", [
    {
      title: "Strongest findings",
      help: "What goes together most, beyond what chance gives in baskets of the same size. Needs no threshold.",
      controls: [
        fieldGrid(
          howMany(),
          hasMoney && optionsField("rank_by", values.rank_by),
          given(),
          limits(),
        ),
        narrowingFields(hasThresholds || isNegative ? {} : values),
      ],
    },
    {
      title: "Pairs that avoid each other",
      help: "What meets less often than chance gives in baskets of the same size.",
      controls: [
        fieldGrid(
          howMany(),
          given(),
          limit("within", "Pairs across categories are mostly different kinds of trip."),
        ),
        h("input", { type: "hidden", name: "direction", value: "negative" }),
        isNegative && keptValues(otherSettings(values, ["across", ...NARROWING])),
      ],
      chosen: isNegative,
    },
    {
      title: "Everything above thresholds",
      help: "Every combination and rule that is common and sure enough.",
      controls: [
        thresholdFields(context, hasThresholds ? values : {}),
        ruleFields(hasThresholds ? values : { min_confidence: 0.5 }, itemSource),
        fieldGrid(limits()),
      ],
      chosen: hasThresholds,
    },
  ]);
}

/**
 * Those of these parameters that are not at their defaults.
 * @param {Fields} values
 * @param {string[]} names
 * @returns {Fields}
 */
const otherSettings = (values, names) =>
  Object.fromEntries(
    names
      .filter((name) => listOf(values[name]).some((value) => value !== DEFAULTS[name]))
      .map((name) => [name, values[name]]),
  );

/**
 * The findings' floors and tests, which are closed unless one is in use.
 * @param {Fields} values
 */
function narrowingFields(values) {
  const any = { placeholder: "Any" };
  const details = collapsible(
    "Narrow the findings",
    fieldGrid(
      numberField("min_confidence", values.min_confidence, any),
      numberField("min_lift", values.min_lift, any),
      numberField("min_count", values.min_count, any),
      numberField("max_p_value", values.max_p_value, { placeholder: "0.05" }),
      optionsField("chance", values.chance),
    ),
    keptValues(otherSettings(values, ["min_support", "top_k"])),
    checkbox("best_effort", values.top_rules ? values.best_effort : true),
  );
  details.open = Object.keys(otherSettings(values, NARROWING)).length > 0;
  return details;
}

/**
 * @param {Fields} values
 * @param {ItemSource} itemSource
 */
const ruleFields = (values, itemSource) => [
  fieldGrid(
    numberField("min_confidence", values.min_confidence, {
      help: "How often a rule must hold. Leave it blank for combinations alone.",
    }),
    numberField("min_lift", values.min_lift, {
      placeholder: "Any",
      help: "2 means twice as often as in all baskets.",
    }),
    numberField("max_consequent_length", values.max_consequent_length, { placeholder: "Any" }),
    numberField("max_p_value", values.max_p_value, {
      placeholder: "No test",
      help: "0.05 keeps only rules that independent items would not give. Big baskets still can.",
    }),
    itemsField(itemSource, "antecedent_items", listOf(values.antecedent_items), {
      help: "Only these may come before the arrow.",
    }),
  ),
  checkbox("drop_redundant", values.drop_redundant),
  keptValues(otherSettings(values, ["max_antecedent_length", "p_adjust"])),
];

/**
 * @param {ItemSource} itemSource
 * @param {Fields} values
 */
function itemFields(itemSource, values) {
  /** @type {(name: string, help: string) => Child} */
  const items = (name, help) => itemsField(itemSource, name, listOf(values[name]), { help });
  return [
    fieldGrid(
      items("must_contain", "Every result holds them all."),
      items("consequent_items", "Only these may follow the arrow."),
      items("exclude_items", "Such as postage or bags."),
      numberField("max_length", values.max_length, { placeholder: "Any" }),
    ),
    keptValues(otherSettings(values, ["min_length"])),
  ];
}

/** @param {Fields} values */
const methodFields = (values) => [
  fieldGrid(
    selectField("target", TARGETS, values.target),
    selectField("algorithm", ALGORITHMS, values.algorithm, { help: "All give the same result." }),
  ),
  checkbox("as_published", values.as_published),
  keptValues(otherSettings(values, ["shards"])),
];
