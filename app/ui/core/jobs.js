// Starting jobs, and waiting for them to end.

import { jobAddress, navigate } from "./address.js";
import { get, ProblemError, pageError, remove, send } from "./api.js";
import { applyChange } from "./hints.js";
import { listOf } from "./labels.js";

// A job that ends within this many seconds shows no progress.
export const SHORT_WAIT_SECONDS = 0.4;

/** @param {Resource} resource */
export const isUnfinished = (resource) =>
  ["queued", "running", "reading"].includes(resource.status);

/**
 * Starts a job, and goes to it.
 * @param {string} path
 * @param {Fields} fields
 */
export async function startJob(path, fields) {
  /** @type {Job} */
  const job = await send("POST", path, fields);
  navigate(jobAddress(job));
  return job;
}

/**
 * The request for a job like this one. Without a job, it is for the strongest findings.
 * @param {Job | undefined} job
 * @param {string} datasetId
 * @returns {[path: string, fields: Fields]}
 */
export function sameJobRequest(job, datasetId) {
  const fields = { ...job?.parameters, dataset_id: datasetId };
  if (job?.source_job_id) return [`/v1/jobs/${job.source_job_id}/${job.kind}s`, fields];
  if (!job || job.kind === "mining") return ["/v1/jobs", fields];
  return [`/v1/datasets/${datasetId}/${job.kind}`, job.parameters];
}

/**
 * Starts a job like this one, with the change from a hint or a problem.
 * @param {Job} job
 * @param {Fields} change
 */
export function restartJob(job, change) {
  const [path, fields] = sameJobRequest(job, job.dataset_id);
  return startJob(path, applyChange(fields, change));
}

/**
 * @template {Resource} R
 * @param {R} resource
 * @param {AbortSignal} [signal]
 * @param {(resource: R) => void} [onProgress]
 */
export async function waitUntilEnded(resource, signal, onProgress) {
  while (isUnfinished(resource)) {
    onProgress?.(resource);
    resource = await get(
      resource.links.self,
      { wait: onProgress ? SHORT_WAIT_SECONDS : 30 },
      signal,
    );
  }
  return resource;
}

/**
 * Runs a job and returns it once it succeeds. It is deleted if it fails or the wait is aborted.
 * @param {string} path
 * @param {Fields} fields
 * @param {AbortSignal} [signal]
 */
export async function runJob(path, fields, signal) {
  /** @type {Job} */
  const accepted = await send("POST", path, fields);
  try {
    const job = await waitUntilEnded(accepted, signal);
    if (job.result) return job;
    throw job.error ? new ProblemError(job.error) : pageError("It was cancelled", "Ask again.");
  } catch (error) {
    await remove(accepted.links.self);
    throw error;
  }
}

/**
 * Runs a job, reads its result, and deletes it.
 * @template T
 * @param {string} path
 * @param {Fields} fields
 * @param {AbortSignal} signal
 * @param {(job: Job) => T | Promise<T>} readResult
 */
export async function withTemporaryJob(path, fields, signal, readResult) {
  const job = await runJob(path, fields, signal);
  try {
    return await readResult(job);
  } finally {
    await remove(job.links.self);
  }
}

/**
 * @param {Pick<Job, "parameters"> | undefined} job
 * @returns {Fields}
 */
export function selectionOf(job) {
  const { where, basket_by, level, max_basket_size } = job?.parameters ?? {};
  return { where, basket_by, level, max_basket_size };
}

/**
 * The items that a job left out. One that it was asked to leave out, but does not have, is not.
 * @param {Job} job
 */
export function excludedItems({ parameters, result }) {
  const unknown = result?.hint_details.filter(({ code }) => code === "unknown_item") ?? [];
  return listOf(parameters.exclude_items).filter((item) =>
    unknown.every(({ values }) => values.item !== item),
  );
}

/**
 * The parameters of a mining job that asks what this job asked.
 * @param {Job | undefined} job
 * @returns {Fields}
 */
export function miningParameters(job) {
  if (job?.kind === "mining") return { ...job.parameters };
  const { exclude_items, must_contain, max_length } = job?.parameters ?? {};
  return { ...selectionOf(job), exclude_items, must_contain, max_length };
}

/**
 * The request for a recommender on a job's baskets and items.
 * @param {Job} job
 * @returns {[path: string, fields: Fields]}
 */
export const recommenderRequest = (job) => [
  `${job.links.dataset}/recommender`,
  { ...selectionOf(job), exclude_items: job.parameters.exclude_items },
];

/**
 * Every row of a list, or the first `maxRows`. A page may hold fewer rows than were asked for.
 * @param {string} path
 * @param {Fields} query
 * @param {AbortSignal} [signal]
 */
export async function listAll(path, query, signal, maxRows = Number.POSITIVE_INFINITY) {
  const all = [];
  let cursor = null;
  do {
    const limit = Math.min(1000, maxRows - all.length);
    /** @type {Page<any>} */
    const page = await get(path, { ...query, limit, cursor }, signal);
    all.push(...page.results);
    cursor = page.next_cursor;
  } while (cursor && all.length < maxRows);
  return all;
}
