// The run, from the rows that data.c wrote.

/**
 * @typedef {{index: number, path: string, problem: string, modified: Count, calls: Count,
 *            called: number, functions: FunctionRow[], scopes: Scope[], loops: Loop[]}} SourceFile
 * @typedef {{name: string, symbol: string, signature: string, label: string,
 *            file: SourceFile|undefined, line: number}} Site
 * @typedef {Site & {calls: Count, exact: boolean}} FunctionRow
 * @typedef {Site & {metric: Metric, calls: Count, accumulated: Count, flat: Count,
 *                   mostlyOverhead: boolean, unplacedCalls: Count}} Scope
 * @typedef {Site & {ordinal: number, entries: Count, iterations: Count, max: Count,
 *                   histogram: Count[]}} Loop
 * @typedef {{index: number, name: string, unit: string, scopes: Scope[], total: Count}} Metric
 */

/**
 * Numbers that JSON cannot hold arrive as strings.
 * @type {(field: number|string) => Count}
 */
function readNumber(field) {
  if (typeof field === 'number') return field;
  return /\d$/.test(field) ? BigInt(field) : Number(field);
}

/** @type {(fields: any[], files: SourceFile[], measures: Object) => Site} */
function readSite([name, symbol, signature, file, line], files, measures) {
  name = printable(name);
  return Object.assign(measures, {
    name,
    label: name,
    symbol: symbol ? printable(symbol) : name,
    signature: signature && printable(signature),
    file: files[file],
    line: Number(line),
  });
}

/**
 * Overloads and template instances share a short name, so they show more.
 * @type {(sites: Site[]) => void}
 */
function labelLookalikes(sites) {
  const firstSymbols = new Map();
  const sharedNames = new Set();
  for (const {name, symbol} of sites) {
    if (!firstSymbols.has(name))
      firstSymbols.set(name, symbol);
    else if (firstSymbols.get(name) !== symbol)
      sharedNames.add(name);
  }
  for (const site of sites) {
    if (site.symbol !== site.name && sharedNames.has(site.name))
      site.label = site.signature || `${site.name} [${site.symbol}]`;
  }
}

/**
 * The rows of one metric come together.
 * @type {(rows: any[][], files: SourceFile[]) => {scopes: Scope[], metrics: Metric[]}}
 */
function readScopes(rows, files) {
  const metrics = [];
  const scopes = rows.map(fields => {
    const [name, unit] = fields.slice(5, 7).map(printable);
    const [calls, accumulated, flat, mostlyOverhead, unplacedCalls] =
        fields.slice(7).map(readNumber);
    if (metrics.at(-1)?.name !== name || metrics.at(-1).unit !== unit)
      metrics.push({index: metrics.length, name, unit, scopes: [], total: 0});
    const metric = metrics.at(-1);
    const scope = readSite(
        fields, files,
        {metric, calls, accumulated, flat, mostlyOverhead: !!mostlyOverhead, unplacedCalls});
    metric.scopes.push(scope);
    metric.total = addCounts(metric.total, flat);
    return scope;
  });
  return {scopes, metrics};
}

/** @type {(fields: any[], files: SourceFile[]) => Loop} */
function readLoop(fields, files) {
  const [ordinal, entries, iterations, max, ...histogram] = fields.slice(5).map(readNumber);
  return readSite(fields, files, {ordinal, entries, iterations, max, histogram});
}

/** @type {(fields: any[], index: number) => SourceFile} */
function readFile([path, problem, modified], index) {
  const rows = {calls: 0, called: 0, functions: [], scopes: [], loops: []};
  return {index, path: printable(path), problem, modified: readNumber(modified), ...rows};
}

/**
 * Reads rows that are a few strings and then numbers.
 * @type {(rows: any[][], strings: string[], numbers: string[]) => Object[]}
 */
function readPlainRows(rows, strings, numbers) {
  return rows.map(fields => Object.fromEntries([
    ...strings.map((key, i) => [key, printable(fields[i])]),
    ...numbers.map((key, i) => [key, readNumber(fields[strings.length + i])]),
  ]));
}

/** @param {Object<string, any>} data */
function readReport(data) {
  const files = data.files.map(readFile);
  const functions = data.functions.map(
      fields => readSite(fields, files, {calls: readNumber(fields[5]), exact: !!fields[6]}));
  const loops = data.loops.map(fields => readLoop(fields, files));
  const {scopes, metrics} = readScopes(data.scopes, files);
  labelLookalikes(functions.concat(scopes, loops));
  for (const [key, sites] of Object.entries({functions, scopes, loops}))
    sites.forEach(site => site.file?.[key].push(site));
  for (const file of files) {
    file.calls = sumOf(file.functions, row => row.calls);
    file.called = sumOf(file.functions, row => row.calls ? 1 : 0);
  }
  return {
    version: data.version,
    files,
    functions,
    scopes,
    metrics,
    loops,
    paths: data.paths,
    calls: sumOf(functions, row => row.calls),
    iterations: sumOf(loops, row => row.iterations),
    processes: readPlainRows(
        data.processes, ['program', 'host'], ['pid', 'started', 'finished', 'complete']),
    counters: readPlainRows(data.counters, ['name', 'spec'], ['hits', 'executed', 'skipped']),
    statistics: readPlainRows(data.statistics, ['group', 'name', 'description', 'kind'], ['value']),
    events: readPlainRows(data.events, ['name'], ['count', 'sum', 'min', 'max']),
  };
}

/** @type {(site: Site) => string} */
function placeOf(site) { return site.file ? `${site.file.path}:${site.line}` : ''; }

/** @type {(site: Site) => string} */
function searchTextOf(site) {
  return `${site.name} ${site.signature} ${site.symbol} ${placeOf(site)}`;
}

/** @type {(row: FunctionRow) => string} */
function formatCalls(row) { return (row.exact ? '' : '~') + formatNumber(row.calls); }

/** @type {(scope: Scope) => string} */
function formatFlat(scope) {
  return (scope.mostlyOverhead ? '*' : '') + formatAmount(scope.flat, scope.metric.unit);
}

const INEXACT_NOTE =
    '~ not exact: the compiler may remove calls of const, pure, constexpr and built-in functions';
const OVERHEAD_NOTE = '* the measuring itself is most of this figure';

const report = readReport(JSON.parse(document.getElementById('report').textContent));
