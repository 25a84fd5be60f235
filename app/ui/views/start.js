// The first page: a place to drop a file.

import { navigate } from "../core/address.js";
import { get, pageError, request } from "../core/api.js";
import { button, card, h, note, setChildren } from "../core/dom.js";
import { additionsText, jobTitle, listOf, nameOf } from "../core/labels.js";
import { fieldGrid, form, selectField } from "../parts/forms.js";
import { jobEntry } from "../parts/job-entry.js";
import { errorBox, isAbortError } from "../parts/messages.js";
import { sendFiles } from "../parts/upload.js";

const EXAMPLE = [
  ["file", "invoices-march.csv"],
  ["file", "invoices-april.csv"],
  ["catalog", "catalog.csv"],
];
/** @type {[string, string][]} */
const FILE_ROLES = [
  ["file", "Sales"],
  ["catalog", "A catalogue of products"],
  ["lookup", "A table of customers or stores"],
];
// The API never guesses a money column.
const EXAMPLE_OPTIONS = { price_column: "UnitPrice" };

/** @returns {Promise<FilePart[]>} */
const exampleFiles = () =>
  Promise.all(
    EXAMPLE.map(async ([field = "", name = ""]) => {
      const content = await (await request(`/ui/examples/${name}`)).blob();
      return /** @type {FilePart} */ ([field, new File([content], name)]);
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
   * @param {FilePart[] | Promise<FilePart[]>} files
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
    setChildren(status, rolesCard(files, signal));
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
 * Asks what each of several files is, since a catalogue would otherwise be read as sales.
 * @param {File[]} files
 * @param {AbortSignal} signal
 */
function rolesCard(files, signal) {
  const catalog = files.find(({ name }) => /catalog|^products?\./i.test(name));
  const choices = files.map((file) =>
    selectField("role", FILE_ROLES, file === catalog ? "catalog" : "file", { label: file.name }),
  );
  /** @type {(values: Fields, element: Element) => Promise<void>} */
  async function submit({ role }, element) {
    /** @type {FilePart[]} */
    const parts = files.map((file, index) => [String(listOf(role)[index]), file]);
    if (!listOf(role).includes("file")) throw pageError("None holds sales", "Say which does.");
    navigate(await sendFiles(parts, {}, element, signal));
  }
  return card(
    `${files.length} files, for one data set`,
    note("Say what each one holds."),
    form("Read them", submit, fieldGrid(choices)),
  );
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
