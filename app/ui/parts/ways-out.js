// A problem in reading files, with a button for each way past it.

import { button, card, h, note, setChildren } from "../core/dom.js";
import { ErrorWithWaysOut, errorBox, isAbortError, problemBox, whileBusy } from "./messages.js";
import { basket } from "./receipts.js";

/** @typedef {(beside: Element) => Promise<unknown>} Attempt */

/**
 * The previews of these options' choices are examples of values, not baskets.
 * @type {Record<string, string>}
 */
const OPTION_QUESTIONS = {
  catalog_key: "Which of the catalogue’s columns names the items?",
  date_order: "Do the dates start with the day or the month?",
  decimal_mark: "Some numbers can be read in two ways. Which is right?",
  lookup_key: "Which column joins the table to the sales?",
};

/**
 * Runs one attempt at a time. A further problem with ways out takes the place of the box's own.
 * @param {HTMLElement} box
 * @param {HTMLElement} status Where its progress and any other error show.
 * @param {Attempt} attempt
 */
const run = (box, status, attempt) =>
  whileBusy(box, async () => {
    setChildren(status);
    await attempt(status).catch((error) => {
      if (error instanceof ErrorWithWaysOut) setChildren(box, error.box);
      else if (!isAbortError(error)) setChildren(status, errorBox(error));
    });
  });

/**
 * @param {Problem} problem
 * @param {{ text: string, attempt: Attempt } | undefined} wayOut
 * @param {...Child} otherActions
 */
export function problemWithWayOut(problem, wayOut, ...otherActions) {
  const [box, status] = [h("div", { class: "stack" }), h("div")];
  const action =
    wayOut && button(wayOut.text, () => run(box, status, wayOut.attempt), { class: "primary" });
  return setChildren(box, problemBox(problem, action, otherActions), status);
}

/**
 * The question, if a problem's choices differ only in an option that has a question of its own.
 * @param {Fields[]} choices
 */
function optionQuestion([first = {}, second = {}]) {
  const differing = Object.keys({ ...first, ...second }).filter(
    (name) => String(first[name]) !== String(second[name]),
  );
  return differing.length === 1 ? OPTION_QUESTIONS[String(differing[0])] : undefined;
}

/** @param {number} choices */
const layoutQuestion = (choices) => [
  h(
    "p",
    { class: "lead" },
    choices > 1
      ? "This file can be read in more than one way. Which looks right?"
      : "Basketry is not sure how to read this file. Does this look right?",
  ),
  note(
    "A basket should be what one customer bought at one time. A file of totals for each product has none.",
  ),
];

/**
 * A problem's question, and a card with a preview and a button for each of its choices.
 * @param {Problem} problem
 * @param {(choice: Fields, beside: Element) => Promise<unknown>} onChoose
 */
export function choiceCards({ choices = [], previews = [] }, onChoose) {
  const question = optionQuestion(choices);
  const action = question ? "Read it this way" : "These are my baskets";
  const box = h("div", { class: "stack" });
  const cards = choices.map((choice, index) => {
    const { description = "", first_baskets = [] } = previews[index] ?? {};
    const status = h("div");
    const choose = () => run(box, status, (beside) => onChoose(choice, beside));
    return card(
      description,
      note(question ? "For example:" : "The first baskets are:"),
      h(
        "ol",
        { class: "preview" },
        first_baskets.map((items) => h("li", {}, basket({ items }))),
      ),
      h("div", {}, button(action, choose, { class: index === 0 && "primary" })),
      status,
    );
  });
  const lead = question ? h("p", { class: "lead" }, question) : layoutQuestion(choices.length);
  return setChildren(box, lead, cards);
}
