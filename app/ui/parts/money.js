// Whether a money column is the price of one or a line's total. Only the user can know, and the
// wrong answer multiplies every sum, so there is no default.

import { get } from "../core/api.js";
import { h, note, setChildren } from "../core/dom.js";
import { money } from "../core/formatting.js";
import { listOf } from "../core/labels.js";

const LINES_TRIED = 50;
// Three digits after a mark may be decimals or thousands, so such a cell makes no example.
const PLAIN_NUMBER = /^[\p{Sc}\s]*(\d+)(?:[.,](\d{1,2}|\d{4,}))?[\p{Sc}\s]*$/u;

/** @param {string | undefined} cell */
function parseNumber(cell = "") {
  const match = PLAIN_NUMBER.exec(cell);
  return match ? Number(`${match[1]}.${match[2] ?? 0}`) : Number.NaN;
}

/**
 * The cells of a line with a quantity above 1, and with plain numbers if there is such a line.
 * @param {ViewContext} context
 * @param {string} quantityColumn
 * @param {string} moneyColumn
 */
async function exampleLine({ datasetId, profile, signal }, quantityColumn, moneyColumn) {
  const [itemColumn = ""] = listOf(profile.read_as.label_column ?? profile.read_as.item_column);
  const columns = [itemColumn, quantityColumn, moneyColumn];
  const query = { where: `${quantityColumn}>1`, columns, limit: LINES_TRIED };
  /** @type {Page<Receipt>} */
  const page = await get(`/v1/datasets/${datasetId}/transactions`, query, signal);
  const lines = page.results
    .map((receipt) => columns.map((name) => receipt.columns?.[name] ?? ""))
    .map(([item, quantity, amount]) => ({ item, quantity, amount }))
    .filter(({ amount }) => amount);
  const readable = lines.find((line) => parseNumber(line.quantity) * parseNumber(line.amount) > 0);
  return readable ?? lines[0];
}

/**
 * What a line is worth if its money is the price of one, and if it is the total.
 * @param {{ quantity: string | undefined, amount: string | undefined }} line
 */
function explainBothMeanings({ quantity, amount }) {
  const [count, value] = [parseNumber(quantity), parseNumber(amount)];
  const isPlain = count * value > 0;
  const asPrice = isPlain
    ? `${quantity} × ${money(value)} = ${money(count * value)}`
    : `${quantity} × ${amount}`;
  const asTotal = isPlain ? `${money(value)}, so one costs ${money(value / count)}` : amount;
  return { price: `That line is worth ${asPrice}.`, total: `That line is worth ${asTotal}.` };
}

/**
 * The controls that give the form its `meaning` for this column.
 * @param {ViewContext} context
 * @param {string} column
 * @param {string} quantityColumn Blank if there is none.
 */
function meaningControls(context, column, quantityColumn) {
  const read = context.profile.read_as;
  if (!quantityColumn) {
    const value = read.price_column === column ? "price_column" : "value_column";
    return h("input", { type: "hidden", name: "meaning", value });
  }
  const example = note();
  const price = h("small", {}, `It is multiplied by ${quantityColumn}.`);
  const total = h("small", {}, "It is taken as it is.");
  exampleLine(context, quantityColumn, column).then(
    (line) => {
      if (!line) return;
      const cells = `${quantityColumn} ${line.quantity} and ${column} ${line.amount}`;
      const explanations = explainBothMeanings(line);
      setChildren(example, `A line of ${line.item} has ${cells}.`);
      setChildren(price, explanations.price);
      setChildren(total, explanations.total);
    },
    // The question can be answered without an example.
    () => {},
  );
  /**
   * @param {string} value
   * @param {string} title
   * @param {HTMLElement} help
   */
  const option = (value, title, help) => {
    const checked = read[value] === column;
    const radio = h("input", { type: "radio", name: "meaning", value, checked, required: true });
    return h("label", {}, radio, h("span", {}, h("strong", {}, title), help));
  };
  return [
    example,
    h(
      "div",
      { class: "choices", role: "radiogroup", "aria-label": "That money is" },
      option("price_column", "The price of one", price),
      option("value_column", "The total of the line", total),
    ),
  ];
}

/**
 * Asks what the money column means, and asks again whenever another column is chosen.
 * @param {ViewContext} context
 * @param {HTMLSelectElement} moneyChoice
 * @param {HTMLSelectElement} quantityChoice
 */
export function moneyMeaning(context, moneyChoice, quantityChoice) {
  const node = h("div", { class: "stack" });
  function ask() {
    const [column, quantityColumn] = [moneyChoice.value, quantityChoice.value];
    node.hidden = !(column && quantityColumn);
    setChildren(node, column && meaningControls(context, column, quantityColumn));
  }
  for (const choice of [moneyChoice, quantityChoice]) choice.addEventListener("change", ask);
  ask();
  return node;
}
