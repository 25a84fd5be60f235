// Starting jobs, and following them to their end.

import { go, jobAddress } from "./address.js";
import { get, Refusal, refusal, remove, send } from "./api.js";
import { applyChange } from "./hints.js";

// A job that ends within this many seconds shows no progress.
export const BRIEFLY = 0.4;

/** @param {Resource} resource */
export const isUnfinished = (resource) =>
  ["queued", "running", "reading"].includes(resource.status);

/**
 * Starts a job, and goes to it.
 * @param {string} path
 * @param {Fields} fields
 */
export async function start(path, fields) {
  /** @type {Job} */
  const job = await send("POST", path, fields);
  go(jobAddress(job));
  return job;
}

/**
 * Starts a job like this one, with the change from a hint or a problem.
 * @param {Job} job
 * @param {Fields} change
 */
export function restart(job, change) {
  const { kind, parameters, dataset_id, source_job_id } = job;
  if (source_job_id) {
    const fields = applyChange({ ...parameters, dataset_id }, change);
    return start(`/v1/jobs/${source_job_id}/${kind}s`, fields);
  }
  const fields = applyChange(parameters, change);
  if (kind === "mining") return start("/v1/jobs", { ...fields, dataset_id });
  return start(`${job.links.dataset}/${kind}`, fields);
}

/**
 * @template {Resource} R
 * @param {R} resource
 * @param {AbortSignal} signal
 * @param {(resource: R) => void} [onProgress]
 */
export async function untilEnded(resource, signal, onProgress) {
  while (isUnfinished(resource)) {
    onProgress?.(resource);
    resource = await get(resource.links.self, { wait: onProgress ? BRIEFLY : 30 }, signal);
  }
  return resource;
}

/**
 * Runs a job to its success. One that fails or is given up on is deleted.
 * @param {string} path
 * @param {Fields} fields
 * @param {AbortSignal} signal
 */
export async function run(path, fields, signal) {
  /** @type {Job} */
  const accepted = await send("POST", path, fields);
  try {
    const job = await untilEnded(accepted, signal);
    if (job.result) return job;
    throw job.error ? new Refusal(job.error) : refusal("It was cancelled", "Ask again.");
  } catch (error) {
    await remove(accepted.links.self);
    throw error;
  }
}

/**
 * Runs a job for one look at its result, and leaves nothing in the library.
 * @template T
 * @param {string} path
 * @param {Fields} fields
 * @param {AbortSignal} signal
 * @param {(job: Job) => T | Promise<T>} look
 */
export async function peek(path, fields, signal, look) {
  const job = await run(path, fields, signal);
  try {
    return await look(job);
  } finally {
    await remove(job.links.self);
  }
}

/**
 * @param {Pick<Job, "parameters"> | undefined} job
 * @returns {Fields}
 */
export function selectionOf(job) {
  const { where, level, max_basket_size } = job?.parameters ?? {};
  return { where, level, max_basket_size };
}

/**
 * The parameters of a mining job that asks what this job asked.
 * @param {Job | undefined} job
 * @returns {Fields}
 */
export const miningParameters = (job) =>
  job?.kind === "mining" ? { ...job.parameters } : selectionOf(job);

/**
 * The request for a recommender on a job's baskets and items.
 * @param {Job} job
 * @returns {[path: string, fields: Fields]}
 */
export const recommenderFor = (job) => [
  `${job.links.dataset}/recommender`,
  { ...selectionOf(job), exclude_items: job.parameters.exclude_items },
];

/**
 * Every row of a list, or the first `most`. A page may hold fewer rows than were asked for.
 * @param {string} path
 * @param {Fields} query
 * @param {AbortSignal} [signal]
 */
export async function listAll(path, query, signal, most = Number.POSITIVE_INFINITY) {
  const all = [];
  let cursor = null;
  do {
    const limit = Math.min(1000, most - all.length);
    /** @type {Page<any>} */
    const page = await get(path, { ...query, limit, cursor }, signal);
    all.push(...page.results);
    cursor = page.next_cursor;
  } while (cursor && all.length < most);
  return all;
}
