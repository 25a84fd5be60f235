// The first page: a place to drop a file.

import { navigate } from "../core/address.js";
import { get, request } from "../core/api.js";
import { button, card, h, note, setChildren } from "../core/dom.js";
import { additionsText, jobTitle, nameOf } from "../core/labels.js";
import { form, selectField } from "../parts/forms.js";
import { jobEntry } from "../parts/job-entry.js";
import { errorBox, isAbortError } from "../parts/messages.js";
import { sendFiles } from "../parts/upload.js";

const EXAMPLE = [
  ["file", "invoices-march.csv"],
  ["file", "invoices-april.csv"],
  ["catalog", "catalog.csv"],
];
// The API never guesses a money column.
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
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function startView({ signal }) {
  /** @type {Page<Job>} */
  const recent = await get("/v1/jobs", { status: "succeeded", limit: 5 }, signal);
  const status = h("div", { class: "stack" });

  /**
   * @param {[string, File][] | Promise<[string, File][]>} files
   * @param {Fields} options
   */
  async function upload(files, options = {}) {
    zone.hidden = true;
    setChildren(status);
    try {
      navigate(await sendFiles(await files, options, status, signal));
    } catch (error) {
      zone.hidden = false;
      if (!isAbortError(error)) setChildren(status, errorBox(error));
    }
  }

  /** @param {FileList | null | undefined} list */
  function onFiles(list) {
    const files = [...(list ?? [])];
    input.value = "";
    if (zone.hidden || !files[0]) return;
    if (files.length === 1) return upload([["file", files[0]]]);
    setChildren(status, catalogChoiceCard(files, upload));
    status.querySelector("button")?.focus();
  }

  const uploadExample = () => upload(exampleFiles(), EXAMPLE_OPTIONS);
  const input = h("input", { type: "file", multiple: true, hidden: true });
  input.addEventListener("change", () => onFiles(input.files));
  const zone = h(
    "div",
    { class: "drop" },
    h("strong", {}, "Drop a sales export here"),
    note(
      "CSV, Excel, JSON or Parquet, zipped or not. You can add further months, and a catalogue of your products.",
    ),
    h(
      "div",
      { class: "row" },
      button("Choose a file", () => input.click(), { class: "primary" }),
      button("Try the example", uploadExample),
    ),
    input,
  );
  acceptDrops(zone, onFiles, signal);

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
          recent.results.map((job) =>
            jobEntry(job, nameOf(job), [
              jobTitle(job),
              job.dataset ? additionsText(job.dataset) : "",
            ]),
          ),
        ),
      ),
  );
  return { content };
}

/**
 * Asks whether one of several files is a catalogue, which would otherwise be read as sales.
 * @param {File[]} files
 * @param {(files: [string, File][]) => unknown} send
 */
function catalogChoiceCard(files, send) {
  /** @type {[string, string][]} */
  const options = files.map(({ name }, index) => [String(index), name]);
  const likely = files.findIndex(({ name }) => /catalog/i.test(name));
  const choice = selectField("catalog", [["", "None: they are all sales"], ...options], likely, {
    label: "Which is a catalogue?",
    help: "A table with a row for each product, and columns such as its category.",
  });
  /** @param {Fields} values */
  const submit = ({ catalog }) =>
    send(files.map((file, index) => [String(index) === catalog ? "catalog" : "file", file]));
  return card(`${files.length} files, for one data set`, form("Read them", submit, choice));
}

/**
 * Accepts a drop anywhere on the page, or the browser would open a file that misses the zone.
 * @param {HTMLElement} zone
 * @param {(files: FileList | undefined) => void} onFiles
 * @param {AbortSignal} signal
 */
function acceptDrops(zone, onFiles, signal) {
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    /** @param {DragEvent} event */
    const handle = (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") onFiles(event.dataTransfer?.files);
    };
    addEventListener(type, handle, { signal });
  }
}
