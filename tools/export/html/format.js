// Numbers and names as people read them.

/** @typedef {number|bigint} Count A bigint only where a number would be rounded. */

/** @type {(left: Count, right: Count) => Count} */
function addCounts(left, right) {
  const sum = Number(left) + Number(right);
  return Number.isSafeInteger(sum) ? sum : BigInt(left) + BigInt(right);
}

/** @type {<Row>(rows: Row[], count: (row: Row) => Count) => Count} */
function sumOf(rows, count) { return rows.reduce((sum, row) => addCounts(sum, count(row)), 0); }

/** @type {(left: Count|string, right: Count|string) => number} */
function compare(left, right) { return Number(left > right) - Number(left < right); }

/** @type {(part: Count, whole: Count) => number} */
function ratio(part, whole) { return whole ? Number(part) / Number(whole) : 0; }

/** @type {(value: Count) => string} */
function formatNumber(value) {
  const isWhole = typeof value === 'bigint' || Number.isSafeInteger(value);
  return isWhole ? value.toLocaleString('en-US') : String(value);
}

/** @type {(value: number) => string} */
function formatMean(value) {
  return value && Math.abs(value) < 1 ? String(Number(value.toPrecision(3))) :
                                        value.toLocaleString('en-US', {maximumFractionDigits: 1});
}

/** @type {(share: number) => string} */
function formatShare(share) {
  return share > 0 && share < 0.0005 ? '<0.1%' : `${(100 * share).toFixed(1)}%`;
}

/** @type {(count: Count, one: string, many?: string) => string} */
function formatCounted(count, one, many = `${one}s`) {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

const UNIT_SCALES = new Map([
  ['ns', {step: 1000, names: ['ns', 'µs', 'ms', 's']}],
  ['bytes', {step: 1024, names: ['B', 'KiB', 'MiB', 'GiB']}],
]);

/** @type {(amount: Count, unit: string) => string} */
function formatAmount(amount, unit) {
  const scale = UNIT_SCALES.get(unit);
  if (!scale) return `${formatNumber(amount)} ${unit}`.trim();
  let steps = 0;
  let scaled = Number(amount);
  for (; steps + 1 < scale.names.length && scaled >= scale.step; steps++) scaled /= scale.step;
  return `${steps ? scaled.toFixed(2) : scaled} ${scale.names[steps]}`;
}

/** @type {(microseconds: Count) => string} */
function formatDate(microseconds) {
  const date = new Date(Number(microseconds) / 1000);
  const isKnown = microseconds && !Number.isNaN(date.getTime());
  return isKnown ? date.toISOString().replace('T', ' ').replace(/\..*/, ' UTC') : 'unknown';
}

/**
 * Spells out control characters, and those that reorder the text around them.
 * @type {(text: string) => string}
 */
function printable(text) {
  return text.replace(/[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, character => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, '0')}`;
  });
}
