// Uploading files, with a progress bar and a Cancel button.

import { jobAddress } from "../core/address.js";
import { upload } from "../core/api.js";
import { button, h } from "../core/dom.js";

/**
 * The files that were sent, by data set. The server keeps no file, so another reading needs them
 * again.
 * @type {Map<string, [string, File][]>}
 */
const sent = new Map();

/** @param {string} datasetId */
export const sentFilesOf = (datasetId) => sent.get(datasetId);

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
 * @param {[field: string, file: File][]} files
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
  } finally {
    node.remove();
  }
}

/**
 * Sends files to be read and mined, and gives the address of that job.
 * @param {[field: string, file: File][]} files
 * @param {Fields} options
 * @param {Element} beside
 * @param {AbortSignal} signal
 */
export async function sendFiles(files, options, beside, signal) {
  /** @type {Job} */
  const job = await postWithProgress("/v1/jobs", files, options, beside, signal);
  sent.set(job.dataset_id, files);
  return jobAddress(job);
}

/**
 * The files chosen in a form, each under its input's name.
 * @param {HTMLFormElement} form
 * @returns {[string, File][]}
 */
export const filesOf = (form) =>
  [...new FormData(form)].flatMap(([name, value]) =>
    value instanceof File && value.name ? [[name, value]] : [],
  );
