// Numbers and dates, written in the reader's locale.

/** @param {Intl.NumberFormatOptions} options */
const format = (options) => new Intl.NumberFormat(undefined, options).format;

export const integer = format({ maximumFractionDigits: 0 });
export const signedInteger = format({ maximumFractionDigits: 0, signDisplay: "exceptZero" });
export const money = format({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const threeDigits = format({ maximumSignificantDigits: 3 });
const roundPercent = format({ style: "percent", maximumFractionDigits: 0 });
const finePercent = format({ style: "percent", maximumSignificantDigits: 2 });
/** A share that the user chose, such as a threshold, with all its digits. */
export const exactPercent = format({ style: "percent", maximumSignificantDigits: 10 });
const tenths = format({ maximumFractionDigits: 1, minimumFractionDigits: 1 });

/** @param {number} share */
export function percent(share) {
  // 100% would claim that there is no exception.
  if (share > 0.99 && share < 1) return `>${roundPercent(0.99)}`;
  return (share < 0.1 ? finePercent : roundPercent)(share);
}

/** @param {number} ratio */
export function multiplier(ratio) {
  if (ratio < 1) return `${money(ratio)}×`;
  return `${ratio < 100 ? tenths(ratio) : integer(ratio)}×`;
}

/** @param {number} change A difference of two shares. */
export const percentagePoints = (change) =>
  `${signedInteger(100 * change)} point${Math.round(100 * Math.abs(change)) === 1 ? "" : "s"}`;

/**
 * @param {number} count
 * @param {string} noun
 */
export const countOf = (count, noun) => `${integer(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(count || 1) / 3), 6);
  return `${threeDigits(count / 1000 ** power)} ${["bytes", "kB", "MB", "GB", "TB", "PB", "EB"][power]}`;
}

/** @param {number} seconds */
export const duration = (seconds) =>
  seconds < 1 ? `${threeDigits(1000 * seconds)} ms` : `${threeDigits(seconds)} s`;

/** @param {string} time */
export const dateAndTime = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time */
export const dayAndMonth = (time) =>
  new Date(time).toLocaleDateString(undefined, { day: "numeric", month: "short" });

/**
 * A number times a power of ten, without the noise that makes 0.07 × 100 into 7.000000000000001.
 * @param {Scalar} number
 * @param {number} factor
 */
export const scale = (number, factor) => Number((Number(number) * factor).toPrecision(12));
