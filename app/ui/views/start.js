// The first page: a place to drop a file.

import { get, request } from "../core/api.js";
import { button, card, fill, h, note } from "../core/dom.js";
import { jobTitle, nameOf } from "../core/words.js";
import { jobEntry } from "../parts/entries.js";
import { errorBox, isAbandoned } from "../parts/messages.js";
import { sendFiles } from "../parts/sending.js";

const EXAMPLE = [
  ["file", "invoices-march.csv"],
  ["file", "invoices-april.csv"],
  ["catalog", "catalog.csv"],
];
// Money is never guessed.
const EXAMPLE_OPTIONS = { price_column: "UnitPrice" };

/** @returns {Promise<[string, File][]>} */
const exampleFiles = () =>
  Promise.all(
    EXAMPLE.map(async ([field = "", name = ""]) => {
      const content = await (await request(`/ui/examples/${name}`)).blob();
      return /** @type {[string, File]} */ ([field, new File([content], name)]);
    }),
  );

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function start({ signal }) {
  /** @type {Page<Job>} */
  const recent = await get("/v1/jobs", { status: "succeeded", limit: 5 }, signal);
  const status = h("div", { class: "stack" });

  /** @param {() => Promise<void>} sending */
  async function attempt(sending) {
    if (zone.hidden) return;
    zone.hidden = true;
    fill(status);
    try {
      await sending();
    } catch (error) {
      zone.hidden = false;
      if (!isAbandoned(error)) fill(status, errorBox(error));
    }
  }

  /** @param {FileList | null | undefined} list */
  function take(list) {
    /** @type {[string, File][]} */
    const files = [...(list ?? [])].map((file) => ["file", file]);
    input.value = "";
    if (files.length) attempt(() => sendFiles(files, {}, status, signal));
  }

  const takeExample = () =>
    attempt(async () => sendFiles(await exampleFiles(), EXAMPLE_OPTIONS, status, signal));
  const input = h("input", { type: "file", multiple: true, hidden: true });
  input.addEventListener("change", () => take(input.files));
  const zone = h(
    "div",
    { class: "drop" },
    h("strong", {}, "Drop a sales export here"),
    note("CSV, Excel, JSON or Parquet, zipped or not. Several files make one data set."),
    h(
      "div",
      { class: "row" },
      button("Choose a file", () => input.click(), { class: "primary" }),
      button("Try the example", takeExample),
    ),
    input,
  );
  acceptDrops(zone, take, signal);

  const content = h(
    "div",
    { class: "narrow stack start" },
    h("h1", {}, "Find out what sells together"),
    h(
      "p",
      { class: "lead" },
      "Basketry reads your receipts as they are, and shows the pairings that chance does not explain.",
    ),
    zone,
    status,
    recent.total > 0 &&
      card(
        "Pick up where you left off",
        h(
          "div",
          {},
          recent.results.map((job) => jobEntry(job, nameOf(job), [jobTitle(job)])),
        ),
      ),
  );
  return { content };
}

/**
 * Takes a drop anywhere on the page, since a near miss would make the browser open the file.
 * @param {HTMLElement} zone
 * @param {(files: FileList | undefined) => void} take
 * @param {AbortSignal} signal
 */
function acceptDrops(zone, take, signal) {
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    /** @param {DragEvent} event */
    const handle = (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") take(event.dataTransfer?.files);
    };
    addEventListener(type, handle, { signal });
  }
}
