// The run, from the rows that html.c wrote.

/**
 * @typedef {{index: number, path: string, problem: string, modified: Count, calls: Count,
 *            called: number, functions: FunctionRow[], scopes: Scope[], loops: Loop[]}} SourceFile
 * @typedef {{name: string, symbol: string, signature: string, label: string,
 *            file: SourceFile|undefined, line: number}} Site
 * @typedef {Site & {calls: Count, exact: 0|1, definition: number}} FunctionRow
 * @typedef {Site & {metric: Metric, calls: Count, accumulated: Count, flat: Count,
 *                   overhead: Count, mostlyOverhead: 0|1, unplacedCalls: Count,
 *                   untimedCalls: Count}} Scope
 * @typedef {Site & {ordinal: number, sharesLine?: boolean, entries: Count, iterations: Count, max:
 * Count, histogram: Count[], exact: 0|1}} Loop
 * @typedef {Site & {isUncounted?: boolean, edgesIn?: Edge[], edgesOut?: Edge[]}} EdgeEnd
 * @typedef {{callee: EdgeEnd, caller: EdgeEnd|undefined, calls: Count, exact: 0|1}} Edge
 * @typedef {{index: number, name: string, unit: string, scopes: Scope[], total: Count,
 *            note: string, tree?: CallTree}} Metric
 */

/**
 * Numbers that JSON cannot hold arrive as strings.
 * @type {(field: number|string) => Count}
 */
function readNumber(field) {
  if (typeof field === 'number') return field;
  return /\d$/.test(field) ? BigInt(field) : Number(field);
}

/** @type {(fields: any[], files: SourceFile[], figures: Object) => Site} */
function readSite([name, symbol, signature, file, line], files, figures) {
  name = printable(name);
  return Object.assign(figures, {
    name,
    label: name,
    symbol: symbol ? printable(symbol) : name,
    signature: signature && printable(signature),
    file: files[file],
    line: Number(line),
  });
}

/**
 * Gives a longer label to each site whose label another symbol has too.
 * @type {(sites: Site[], longer: (site: Site) => string) => void}
 */
function labelLookalikes(sites, longer) {
  const firstSymbols = new Map();
  const shared = new Set();
  for (const {label, symbol} of sites) {
    if (!firstSymbols.has(label))
      firstSymbols.set(label, symbol);
    else if (firstSymbols.get(label) !== symbol)
      shared.add(label);
  }
  for (const site of sites) {
    if (site.symbol !== site.name && shared.has(site.label)) site.label = longer(site);
  }
}

/** @type {(loops: Loop[]) => void} */
function markLoopsSharingLines(loops) {
  const placeKey = loop => `${loop.file?.index} ${loop.line} ${loop.symbol}`;
  const shared = new Set(loops.filter(loop => loop.ordinal).map(placeKey));
  for (const loop of loops) loop.sharesLine = shared.has(placeKey(loop));
}

/**
 * The scopes of one metric come together. Each gets its Metric in place of that one's name.
 * @type {(rows: any[][], allScopes: Scope[]) => Metric[]}
 */
function readMetrics(rows, allScopes) {
  let end = 0;
  return rows.map(([count, total, note], index) => {
    const scopes = allScopes.slice(end, end += count);
    const [{metric: key, unit, clock}] = scopes;
    const name = clock === 'cpu' ? `CPU ${key}` : key;
    const metric = {index, name, unit, scopes, total: readNumber(total), note: note.trim()};
    for (const scope of scopes) scope.metric = metric;
    return metric;
  });
}

/** @type {(fields: any[], index: number) => SourceFile} */
function readFile([path, problem, modified], index) {
  const rows = {calls: 0, called: 0, functions: [], scopes: [], loops: []};
  return {index, path: printable(path), problem, modified: readNumber(modified), ...rows};
}

/** @typedef {{list: string, title: string, hasSite: boolean, types: Object, rows: any[]}} Kind */

/** @type {(key: string) => string} */
function camelCase(key) { return key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()); }

/** @type {(kind: Kind, files: SourceFile[]) => Object[]} */
function readRows({hasSite, types, rows}, files) {
  const readers = {text: printable, number: readNumber, histogram: list => list.map(readNumber)};
  const fields = Object.entries(types).map(([key, type]) => [camelCase(key), readers[type]]);
  return rows.map(items => {
    const row = {};
    fields.forEach(([key, read], i) => row[key] = read(items[hasSite ? 5 + i : i]));
    return hasSite ? readSite(items, files, row) : row;
  });
}

/** @type {(rows: any[][], ends: EdgeEnd[]) => Edge[]} */
function readEdges(rows, ends) {
  return rows.map(([callee, caller, calls, exact]) => {
    const edge = {callee: ends[callee], caller: ends[caller], calls: readNumber(calls), exact};
    (edge.callee.edgesIn ??= []).push(edge);
    if (edge.caller) (edge.caller.edgesOut ??= []).push(edge);
    return edge;
  });
}

/** @param {Object<string, any>} data */
function readReport(data) {
  const files = data.files.map(readFile);
  const kinds = data.tables.map(kind => ({...kind, rows: readRows(kind, files)}));
  const lists = Object.fromEntries(kinds.map(kind => [kind.list, kind.rows]));
  const {functions, scopes, loops} = lists;
  const otherEnds = data.otherEnds.map(items => readSite(items, files, {isUncounted: !items[5]}));
  // Overloads and template instances share a name, and local classes may share a signature.
  const allSites = kinds.flatMap(kind => kind.hasSite ? kind.rows : []).concat(otherEnds);
  const withSymbol = site => `${site.label} [${site.symbol}]`;
  labelLookalikes(allSites, site => site.signature || withSymbol(site));
  labelLookalikes(allSites, withSymbol);
  markLoopsSharingLines(loops);
  for (const [key, sites] of Object.entries({functions, scopes, loops}))
    sites.forEach(site => site.file?.[key].push(site));
  for (const file of files) {
    file.calls = sumOf(file.functions, row => row.calls);
    file.called = sumOf(file.functions, row => row.calls ? 1 : 0);
  }
  return {
    ...lists,
    version: data.version,
    edges: readEdges(data.edges, functions.concat(otherEnds)),
    files,
    kinds,
    metrics: readMetrics(data.metrics, scopes),
    paths: data.paths,
    isPart: data.isPart,
    openContexts: data.openContexts.split('\n').filter(Boolean),
    allCalls: readNumber(data.allCalls[0]),
    iterations: sumOf(loops, row => row.iterations),
  };
}

/** @type {(left: Site, right: Site) => boolean} */
function isSameFunction(left, right) {
  return left.symbol === right.symbol && left.file === right.file && left.line === right.line;
}

/** @type {(site: Site) => string} */
function lineOf(site) { return site.line + (site.sharesLine ? ` #${site.ordinal + 1}` : ''); }

/** @type {(site: Site) => string} */
function placeOf(site) { return site.file ? `${site.file.path}:${lineOf(site)}` : ''; }

/** @type {(site: Site) => string} */
function searchTextOf(site) {
  return `${site.name} ${site.signature} ${site.symbol} ${placeOf(site)}`;
}

/** @type {(row: FunctionRow) => string} */
function formatCalls(row) { return (row.exact ? '' : '~') + formatNumber(row.calls); }

/** @type {(loop: Loop) => string} */
function formatIterations(loop) { return (loop.exact ? '' : '~') + formatNumber(loop.iterations); }

/** @type {(scope: Scope) => string} */
function sleepMark(scope) { return scope.untimedCalls ? '>' : ''; }

/** @type {(scope: Scope) => string} */
function formatFlat(scope) {
  const mark = sleepMark(scope) || (scope.mostlyOverhead ? '*' : '');
  return mark + formatAmount(scope.flat, scope.metric.unit);
}

const INEXACT_NOTE =
    '~ not exact: the compiler may remove calls of const, pure, constexpr and built-in functions';
const OVERHEAD_NOTE = '* rough: the measuring itself was most of what was measured';
const SLEEP_NOTE = '> at least: the function slept, and this is only of the calls that were timed';
const PARTLY_DRAWN_MARK = '†';

const report = readReport(JSON.parse(document.getElementById('report').textContent));
