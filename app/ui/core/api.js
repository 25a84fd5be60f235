// Calls to the public API. Every failure is thrown as a ProblemError.

import { toQuery, withQuery } from "./address.js";

// One host can serve several Basketrys, each under its own prefix.
const PROOF_STORAGE_KEY = `basketry-session-proof ${location.pathname}`;

/**
 * The full address of one of the service's paths, which may be under a proxy's prefix.
 * @param {string} path
 */
export const serviceUrl = (path) => new URL(`.${path}`, location.href).href;

export class ProblemError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/**
 * An error that the page raises itself, in the form of an API problem.
 * @param {string} title
 * @param {string} detail
 */
export const pageError = (title, detail) => new ProblemError({ code: "page", title, detail });

/** @type {(error: unknown, code: string) => boolean} */
export const hasCode = (error, code) =>
  error instanceof ProblemError && error.problem.code === code;

const unreachable = () =>
  pageError("Basketry does not answer", "Check that it is running and that you can reach it.");

export const hasSession = () => localStorage.getItem(PROOF_STORAGE_KEY) !== null;

/** @returns {Record<string, string>} */
function sessionHeaders() {
  const proof = localStorage.getItem(PROOF_STORAGE_KEY);
  return proof ? { "X-Session-Proof": proof } : {};
}

/**
 * @param {number} status
 * @param {string | null} type
 * @param {string} body
 */
function errorFromResponse(status, type, body) {
  if (type !== "application/problem+json") {
    return pageError(`A server in front of Basketry answered ${status}`, "Try again in a moment.");
  }
  if (status === 401) {
    localStorage.removeItem(PROOF_STORAGE_KEY);
    dispatchEvent(new Event("unauthorized"));
  }
  return new ProblemError(JSON.parse(body));
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function request(path, options = {}) {
  const headers = { ...sessionHeaders(), ...options.headers };
  const response = await fetch(serviceUrl(path), { ...options, headers }).catch((error) => {
    throw options.signal?.aborted ? error : unreachable();
  });
  if (response.ok) return response;
  throw errorFromResponse(
    response.status,
    response.headers.get("content-type"),
    await response.text(),
  );
}

/**
 * @param {string} path
 * @param {Fields} query
 * @param {AbortSignal} [signal]
 */
export const get = async (path, query = {}, signal) =>
  (await request(withQuery(path, query), { signal })).json();

/**
 * What is at this path, or nothing if it was deleted or has expired.
 * @param {string} path
 * @param {AbortSignal} signal
 */
export const getIfExists = (path, signal) =>
  get(path, {}, signal).catch((error) => {
    if (!hasCode(error, "not_found")) throw error;
  });

/**
 * @param {"POST" | "PUT"} method
 * @param {string} path
 * @param {unknown} body
 * @param {AbortSignal} [signal]
 */
export async function send(method, path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method, headers, body: JSON.stringify(body), signal })).json();
}

/** @param {string} path */
export const remove = (path) => request(path, { method: "DELETE" });

/**
 * Posts files with XMLHttpRequest, because `fetch` does not report upload progress.
 * @param {string} path
 * @param {FilePart[]} files
 * @param {Fields} fields
 * @param {(share: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export function upload(path, files, fields, onProgress, signal) {
  const body = new FormData();
  for (const [name, value] of [...toQuery(fields), ...files]) body.append(name, value);
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", serviceUrl(path));
    for (const header of Object.entries(sessionHeaders())) xhr.setRequestHeader(...header);
    xhr.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    xhr.onerror = () => reject(unreachable());
    xhr.onabort = () => reject(signal.reason);
    xhr.onload = () =>
      xhr.status === 202
        ? resolve(JSON.parse(xhr.responseText))
        : reject(
            errorFromResponse(xhr.status, xhr.getResponseHeader("content-type"), xhr.responseText),
          );
    signal.addEventListener("abort", () => xhr.abort());
    xhr.send(body);
  });
}

/** @param {string} key */
export async function signIn(key) {
  const headers = { Authorization: `Bearer ${key}` };
  const { proof } = await (await request("/v1/session", { method: "POST", headers })).json();
  if (proof) localStorage.setItem(PROOF_STORAGE_KEY, proof);
}

export async function signOut() {
  await remove("/v1/session").catch((error) => {
    if (!hasCode(error, "unauthorized")) throw error;
  });
  // Shortlists are cleared too, because they contain item names.
  localStorage.clear();
  sessionStorage.clear();
}
