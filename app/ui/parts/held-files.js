// The server keeps no file, so another reading needs them all again. The page holds them until it
// is reloaded, and then asks for them.

import { pageError } from "../core/api.js";
import { h, note } from "../core/dom.js";
import { quotedList } from "../core/hints.js";

/** @type {Map<string, File[]>} */
const filesByDataset = new Map();

/** @param {string} datasetId */
export const heldFiles = (datasetId) => filesByDataset.get(datasetId) ?? [];

/** @type {(datasetId: string, files: File[]) => unknown} */
export const holdFiles = (datasetId, files) => filesByDataset.set(datasetId, files);

/**
 * A folder cannot be read, nor a file that was moved or saved again since it was chosen.
 * @param {File} file
 */
async function isReadable(file) {
  try {
    const reader = file.stream().getReader();
    await reader.read();
    await reader.cancel();
    return true;
  } catch {
    return false;
  }
}

/** @param {FilePart[]} files */
export async function requireReadable(files) {
  for (const [, file] of files) {
    if (await isReadable(file)) continue;
    throw pageError(
      `Your browser cannot read “${file.name}”`,
      "It may be a folder, be locked by another program, or have changed since you chose it. Choose it again.",
    );
  }
}

/**
 * Each source's file, if it is among these. One that was edited has only its name in common, and
 * one that was renamed only its size.
 * @param {SourceFile[]} sources
 * @param {File[]} files
 */
function matchFiles(sources, files) {
  /** @type {((source: SourceFile, file: File) => boolean)[]} */
  const tests = [
    (source, file) => source.filename === file.name && source.size === file.size,
    (source, file) => source.filename === file.name,
    (source, file) => source.size === file.size,
  ];
  /** @type {(File | undefined)[]} */
  const matched = sources.map(() => undefined);
  for (const test of tests) {
    for (const [index, source] of sources.entries()) {
      matched[index] ??= files.find((file) => !matched.includes(file) && test(source, file));
    }
  }
  return matched;
}

/** @param {Dataset} dataset */
function missingNames({ id, sources }) {
  const matched = matchFiles(sources ?? [], heldFiles(id));
  return (sources ?? []).filter((_, index) => !matched[index]).map(({ filename }) => filename);
}

/** @param {Dataset} dataset */
export function chooseAgainNote(dataset) {
  const names = missingNames(dataset);
  return names.length > 0 && note(`You will be asked to choose ${quotedList(names)} again.`);
}

/** @returns {Promise<File[]>} */
const chooseFiles = () =>
  new Promise((resolve, reject) => {
    const cancel = () => reject(new DOMException("No file was chosen", "AbortError"));
    const input = h("input", { type: "file", multiple: true, cancel });
    input.addEventListener("change", () => resolve([...(input.files ?? [])]));
    input.click();
  });

/**
 * All the files that a data set was made from. The user is asked for those that are not held.
 * @param {Dataset} dataset
 * @returns {Promise<FilePart[]>}
 */
export async function sourceFiles(dataset) {
  const { id, sources } = dataset;
  if (!sources) {
    throw pageError("Its files are not known", "An earlier release made it. Send them as new.");
  }
  const areReadable = await Promise.all(heldFiles(id).map(isReadable));
  holdFiles(
    id,
    heldFiles(id).filter((_, index) => areReadable[index]),
  );
  if (missingNames(dataset).length) holdFiles(id, [...heldFiles(id), ...(await chooseFiles())]);
  const missing = missingNames(dataset);
  if (missing.length) {
    throw pageError(
      `It also needs ${quotedList(missing)}`,
      "Press the button again to choose the rest. Those that you chose are kept.",
    );
  }
  const matched = matchFiles(sources, heldFiles(id));
  /** @type {FilePart[]} */
  const parts = sources.map(({ field }, index) => [field, /** @type {File} */ (matched[index])]);
  const lookups = parts.filter(([field]) => field === "lookup");
  // If a lookup has replaced one of another name, the newer goes first to keep its columns' names.
  if (dataset.lookups && lookups.length > dataset.lookups.length) lookups.reverse();
  return [...parts.filter(([field]) => field !== "lookup"), ...lookups];
}
