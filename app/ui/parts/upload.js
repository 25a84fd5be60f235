// Uploading files, with a progress bar and a Cancel button.

import { jobAddress } from "../core/address.js";
import { upload } from "../core/api.js";
import { button, h } from "../core/dom.js";
import { holdFiles, requireReadable } from "./held-files.js";

/** @param {(() => unknown) | undefined} onCancel */
export function progress(onCancel) {
  const words = h("strong", { role: "status" });
  const meter = h("progress", { "aria-label": "Progress" });
  const cancel = onCancel && button("Cancel", onCancel);
  return {
    node: h("div", { class: "progress" }, words, meter, cancel),
    /** @type {(text: string, share: number) => void} */
    show(text, share) {
      if (words.textContent !== text) words.textContent = text;
      if (share) meter.value = share;
      else meter.removeAttribute("value");
    },
  };
}

/**
 * Posts files, with a progress bar.
 * @param {string} path
 * @param {FilePart[]} files
 * @param {Fields} fields
 * @param {Element} beside Where the progress shows.
 * @param {AbortSignal} signal
 */
export async function postWithProgress(path, files, fields, beside, signal) {
  const cancelled = new AbortController();
  const { node, show } = progress(() => cancelled.abort());
  const text = files.length ? `Sending ${files.map(([, file]) => file.name).join(", ")}` : "Asking";
  show(text, 0);
  beside.append(node);
  node.scrollIntoView({ block: "nearest" });
  try {
    const stop = AbortSignal.any([signal, cancelled.signal]);
    return await upload(path, files, fields, (share) => show(text, share), stop);
  } catch (error) {
    // A browser reports a file that it cannot read as a network error.
    await requireReadable(files);
    throw error;
  } finally {
    node.remove();
  }
}

/**
 * Sends files to be read and mined, and gives the address of that job.
 * @param {FilePart[]} files
 * @param {Fields} options
 * @param {Element} beside
 * @param {AbortSignal} signal
 */
export async function sendFiles(files, options, beside, signal) {
  /** @type {Job} */
  const job = await postWithProgress("/v1/jobs", files, options, beside, signal);
  holdFiles(
    job.dataset_id,
    files.map(([, file]) => file),
  );
  return jobAddress(job);
}

/**
 * The files chosen in a form, each under its input's name.
 * @param {HTMLFormElement} form
 * @returns {FilePart[]}
 */
export const filesOf = (form) =>
  [...new FormData(form)].flatMap(([name, value]) =>
    value instanceof File && value.name ? [[name, value]] : [],
  );
