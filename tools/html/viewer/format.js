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

/** @type {(left: Count, right: Count) => Count} Never below zero. */
function subtractCounts(left, right) {
  const rest = left > right ? BigInt(left) - BigInt(right) : 0;
  return rest <= Number.MAX_SAFE_INTEGER ? Number(rest) : rest;
}

/** @type {(left: Count, right: Count) => Count} */
function larger(left, right) { return left > right ? left : right; }

/**
 * Rounds as cell_share does for the text report.
 * @type {(part: Count, whole: Count) => string}
 */
function formatShare(part, whole) {
  const tenths = whole ? (BigInt(part) * 1000n + BigInt(whole) / 2n) / BigInt(whole) : 0n;
  return part && !tenths ? '<0.1%' : `${tenths / 10n}.${tenths % 10n}%`;
}

/** @type {(count: Count, one: string, many?: string) => string} */
function formatCounted(count, one, many = `${one}s`) {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

const UNIT_SCALES = new Map([
  ['ns', {step: 1000n, names: ['ns', 'µs', 'ms', 's']}],
  ['bytes', {step: 1024n, names: ['B', 'KiB', 'MiB', 'GiB']}],
]);

/**
 * Rounds as sink_amount does for the text report.
 * @type {(amount: Count, unit: string) => string}
 */
function formatAmount(amount, unit) {
  const {step, names} = UNIT_SCALES.get(unit) ?? {names: [unit]};
  let steps = 0;
  let scale = 1n;
  for (; steps + 1 < names.length && amount >= scale * step; steps++) scale *= step;
  const hundredths = (BigInt(amount) * 100n + scale / 2n) / scale;
  const fraction = steps ? `.${String(hundredths % 100n).padStart(2, '0')}` : '';
  return `${formatNumber(hundredths / 100n)}${fraction} ${names[steps]}`.trim();
}

/** @type {(text: string) => string} */
function capitalised(text) { return text.charAt(0).toUpperCase() + text.slice(1); }

/** @type {(microseconds: Count) => string} */
function formatDate(microseconds) {
  const date = new Date(Number(microseconds) / 1000);
  const isKnown = microseconds && !Number.isNaN(date.getTime());
  return isKnown ? date.toISOString().replace('T', ' ').replace(/\..*/, ' UTC') : 'unknown';
}

/** As is_control in the text report, but for the tab. */
const CONTROLS = new RegExp(
    '[\\0-\\x08\\n-\\x1f\\x7f-\\x9f\\u061c\\u200b\\u200e\\u200f\\u2028-\\u202e\\u2060-\\u206f' +
        '\\ufeff\\ufff9-\\ufffb\\u{e0000}-\\u{e007f}]',
    'gu');

/**
 * Spells out control characters, and those that hide or reorder the text around them.
 * @type {(text: string) => string}
 */
function printable(text) {
  return text.replace(CONTROLS, character => {
    const hex = character.codePointAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex.padStart(4, '0')}` : `\\x${hex.padStart(2, '0')}`;
  });
}
