// How a mining job ran: its stage times and its compression, as pictures.

import { card, definitionList, h, note } from "../core/dom.js";
import { bytes, duration, integer, percent } from "../core/formatting.js";
import { barChartCard } from "../parts/charts.js";
import { curlLine } from "../parts/downloads.js";
import { pythonLine } from "../parts/scripts.js";

const VECTORS =
  "A vector is a row of bits, one for each basket, that marks the baskets with an item or a " +
  "combination. To take less room, it marks the baskets without it where those are fewer.";
const STAGES = { read: "Reading", mine: "Mining", rules: "Making rules", store: "Saving" };

/**
 * @param {JobContext} context
 * @returns {Promise<View>}
 */
export async function runDetails({ job, signal }) {
  const result = /** @type {Required<Summary>} */ (job.result);
  const { compression, seconds } = result;
  const { vectors, intersections, levels } = compression;
  /** @type {[string, number][]} */
  const times = Object.entries(STAGES).map(([stage, title]) => [title, seconds[stage] ?? 0]);

  const barChart = barChartCard.bind(null, signal);
  const baseline = levels ? "A counter for every possible combination" : "A bit for every basket";
  const charts = await Promise.all([
    barChart("Time", "What each stage took in the worker.", times, duration),
    barChart(
      "Compression",
      `${baseline}, against what was kept. At most ${bytes(compression.peak_bytes)} at once.`,
      [
        ["Plain", compression.uncompressed_bytes],
        ["Compressed", compression.compressed_bytes],
      ],
      bytes,
      1,
    ),
    vectors &&
      barChart("Vectors", VECTORS, [
        ["With", vectors.original],
        ["Without", vectors.complement],
      ]),
    intersections &&
      Object.values(intersections).some(Boolean) &&
      barChart(
        "Intersections",
        "Joining two vectors gives the baskets of a longer combination. Each marked the baskets with its items, or those without.",
        [
          ["Both with", intersections.both_original],
          ["One of each", intersections.mixed],
          ["Both without", intersections.both_complement],
        ],
      ),
    levels &&
      levels.length > 0 &&
      barChart(
        "Levels",
        "The candidates that were given a counter, and those that proved frequent.",
        levels.flatMap(({ length, candidates, frequent }) => [
          [`Size ${length}, candidates`, candidates],
          [`Size ${length}, frequent`, frequent],
        ]),
      ),
  ]);
  const figures = definitionList(
    [
      ["Algorithm", result.algorithm.toUpperCase()],
      ["Time", duration(times.reduce((sum, [, time]) => sum + time, 0))],
      ["Combinations", integer(result.itemsets)],
      ["Rules", result.rules !== null && integer(result.rules)],
      ["Memory saved", percent(Math.max(0, compression.percent_saved) / 100)],
    ],
    "figures",
  );
  const parameters = Object.fromEntries(
    Object.entries(job.parameters).filter(([, value]) => value !== false),
  );
  const content = [
    note("How Basketry counted, for the curious. None of this changes the result."),
    h("section", { class: "card" }, figures),
    h("div", { class: "pair" }, charts),
    card(
      "The same job from a script",
      curlLine("/v1/jobs?wait=60", { dataset_id: job.dataset_id, ...parameters }),
      pythonLine(["dataset", job.dataset_id], ["mine", parameters]),
    ),
  ];
  return { content };
}
