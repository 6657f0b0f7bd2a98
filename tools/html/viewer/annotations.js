// What the margin and the notes say about one line of source. The instances of a template are
// added up. Different functions or loops are not, since one may run inside the other.

/** @typedef {{functions: FunctionRow[], scopes: Scope[], loops: Loop[]}} LineRows */

const MOST_FUNCTIONS_NOTED = 4;

/** @type {(file: SourceFile) => Map<number, LineRows>} */
function rowsByLine(file) {
  const lines = new Map();
  for (const key of ['functions', 'scopes', 'loops']) {
    for (const site of file[key]) {
      if (!lines.has(site.line)) lines.set(site.line, {functions: [], scopes: [], loops: []});
      lines.get(site.line)[key].push(site);
    }
  }
  return lines;
}

/** @type {<Row>(rows: Row[], key: (row: Row) => *) => Row[][]} */
function groupsOf(rows, key) { return [...Map.groupBy(rows, key).values()]; }

/**
 * The rows of each function that the line defines. A lambda comes after the one that holds it.
 * @type {(rows: LineRows) => (LineRows & {name: string, label: string})[]}
 */
function groupByDefinition(rows) {
  const definitions = new Map(rows.functions.map(row => [row.symbol, row.definition]));
  const byKey = new Map();
  for (const [list, sites] of Object.entries(rows)) {
    for (const site of sites) {
      const {name, label, symbol} = site;
      const key = `${definitions.get(symbol) || symbol} ${name}`;
      if (!byKey.has(key)) byKey.set(key, {name, label, functions: [], scopes: [], loops: []});
      const group = byKey.get(key);
      group[list].push(site);
      if (label !== group.label) group.label = name;
    }
  }
  const groups = [...byKey.values()];
  const isNested = ({name}) => groups.some(other => name.startsWith(`${other.name}::`));
  return [...groups.filter(group => !isNested(group)), ...groups.filter(isNested)];
}

/** @type {(functions: FunctionRow[]) => FunctionRow} */
function addInstances(functions) {
  return {calls: sumOf(functions, row => row.calls), exact: functions.every(row => row.exact)};
}

/** @type {(loops: Loop[]) => Loop[]} */
function distinctLoops(loops) {
  return groupsOf(loops, loop => loop.ordinal)
      .map(instances => ({
             ...instances[0],
             entries: sumOf(instances, loop => loop.entries),
             iterations: sumOf(instances, loop => loop.iterations),
             exact: instances.every(loop => loop.exact),
           }))
      .sort((left, right) => left.ordinal - right.ordinal);
}

/** @type {(rows: LineRows) => {count: Count, text: string}} */
function marginOf(rows) {
  const groups = groupByDefinition(rows);
  if (rows.functions.length) {
    const row = addInstances(groups.find(group => group.functions.length).functions);
    return {count: row.calls, text: formatCalls(row)};
  }
  const loops = groups.flatMap(group => distinctLoops(group.loops));
  const count = loops.reduce((most, loop) => larger(most, loop.iterations), 0);
  return {count, text: loops.length ? `↻ ${formatNumber(count)}` : ''};
}

/**
 * One instance may call another, so only the call tree can add up their accumulated values.
 * @type {(instances: Scope[]) => string}
 */
function scopeNote(instances) {
  const {metric} = instances[0];
  let accumulated = instances.reduce((most, scope) => larger(most, scope.accumulated), 0);
  if (instances.length > 1) {
    const frames = CallTree.of(metric).outermostFrames(new Set(instances));
    accumulated = larger(accumulated, sumOf(frames, frame => frame.total));
  }
  const flat = formatFlat({
    metric,
    flat: sumOf(instances, scope => scope.flat),
    mostlyOverhead: instances.every(scope => scope.mostlyOverhead),
    untimedCalls: sumOf(instances, scope => scope.untimedCalls),
  });
  return `${metric.name}: ${flat} flat of ${formatAmount(accumulated, metric.unit)}`;
}

/** @type {(rows: LineRows, showsCalls: boolean) => string[]} */
function notesOnFunction({functions, scopes, loops}, showsCalls) {
  const sum = addInstances(functions);
  const loopNote = ({sharesLine, ordinal, iterations, entries, exact}) =>
      `${sharesLine ? `#${ordinal + 1}: ` : ''}${exact ? '' : '~'}` +
      `${formatCounted(iterations, 'iteration')} in ${formatCounted(entries, 'entry', 'entries')}`;
  return [
    functions.length > 1 && `${formatNumber(functions.length)} instances`,
    functions.length > 0 && !sum.calls && 'never called',
    showsCalls && sum.calls && `${formatCalls(sum)} ${sum.calls === 1 ? 'call' : 'calls'}`,
    ...groupsOf(scopes, scope => scope.metric).map(scopeNote),
    ...distinctLoops(loops).map(loopNote),
  ].filter(Boolean);
}

/** @type {(rows: LineRows) => string[]} */
function notesOn(rows) {
  const groups = groupByDefinition(rows);
  if (groups.length === 1) return notesOnFunction(groups[0], false);
  const more = groups.length - MOST_FUNCTIONS_NOTED;
  return groups.slice(0, MOST_FUNCTIONS_NOTED)
      .map(group => `${group.label} – ${notesOnFunction(group, true).join('; ')}`)
      .concat(more > 0 ? `and ${formatCounted(more, 'more function')}` : []);
}
