// The views of functions, scopes, counters, statistics, events and processes.

const FUNCTION_FILTERS = {
  Called: row => row.calls > 0,
  'Never called': row => !row.calls,
  'Not exact': row => !row.exact,
};

/** @type {(filter: string) => string} */
function filteredFunctionsAddress(filter) {
  return `#functions/-1/${Object.keys(FUNCTION_FILTERS).indexOf(filter) + 1}`;
}

/** @type {(scope: Scope) => string} */
function scopeAddress(scope) {
  return `#metric-${scope.metric.index}/${scope.metric.scopes.indexOf(scope)}`;
}

/** @param {FunctionRow} row */
function describeFunction(row) {
  const scopes =
      row.file?.scopes.filter(scope => scope.symbol === row.symbol && scope.line === row.line);
  const scopeFact = scope => {
    const text =
        `${formatFlat(scope)} flat of ${formatAmount(scope.accumulated, scope.metric.unit)}`;
    return [scope.metric.name, element('a', {href: scopeAddress(scope)}, text)];
  };
  return {facts: [['Calls', formatCalls(row)], ...(scopes ?? []).map(scopeFact)]};
}

/** @return {View} */
function functionsView() {
  const {functions} = report;
  const details = new Details();
  const table = new Table({
    name: 'functions',
    rows: functions,
    columns: [
      numberColumn('Calls', functions, row => row.calls, formatCalls),
      shareColumn(row => row.calls, report.calls),
      ...siteColumns('Function'),
    ],
    sortedBy: 'Calls',
    searchText: searchTextOf,
    filters: FUNCTION_FILTERS,
    onChoose: row => details.show(row, describeFunction),
    onOpen: openSource,
    footnote: functions.some(row => !row.exact) && INEXACT_NOTE,
  });
  const enter = ([index, filter]) =>
      filter ? table.resetFilter(filter) : table.choose(functions[index]);
  return {root: element('div.view', {}, table.root, details.root), enter};
}

/** @type {(metric: Metric) => Column<Scope>[]} */
function scopeColumns({scopes, unit, total}) {
  const amountColumn = (title, key, cell = scope => formatAmount(key(scope), unit)) => {
    const column = numberColumn(title, scopes, key, cell);
    const hint = scope => `${formatNumber(key(scope))} ${unit}`;
    // A smaller amount may be the longer text: 999.99 ms and 1.00 s.
    return {...column, hint, width: `max(${column.width}, 11ch + 16px)`};
  };
  return [
    amountColumn('Flat', scope => scope.flat, formatFlat),
    shareColumn(scope => scope.flat, total),
    amountColumn('Accumulated', scope => scope.accumulated),
    numberColumn('Calls', scopes, scope => scope.calls),
    amountColumn('Mean', scope => Math.round(ratio(scope.accumulated, scope.calls))),
    {...siteColumns('Scope')[0], hint: scope => `${scope.label} ${placeOf(scope)}`},
  ];
}

/** @type {(metric: Metric) => View} */
function metricView(metric) {
  const tree = new CallTree(metric);
  const details = new Details();
  const choose = scope => table.choose(scope);
  const flames = tree.frames.length ? new FlameGraph(metric, tree, choose) : null;
  const describe = scope => {
    const {callers, callees} = tree.neighbours(scope);
    const exactly = amount => `${formatNumber(amount)} ${metric.unit}`;
    return {
      facts: [['Flat', exactly(scope.flat)], ['Accumulated', exactly(scope.accumulated)]],
      more: [
        ...neighbourList('Callers', callers, choose),
        ...neighbourList('Callees', callees, choose),
      ],
    };
  };
  const table = new Table({
    name: 'scopes',
    // Many scopes have nothing flat, as when one wrapper allocates for all. This ranks those.
    rows: [...metric.scopes].sort((left, right) => compare(right.accumulated, left.accumulated)),
    columns: scopeColumns(metric),
    sortedBy: 'Flat',
    searchText: searchTextOf,
    onChoose: scope => {
      details.show(scope, describe);
      flames?.mark(scope);
    },
    onOpen: openSource,
    footnote: metric.scopes.some(scope => scope.mostlyOverhead) && OVERHEAD_NOTE,
  });
  return {
    root: element(
        'div.view.stacked', {}, flames?.root, element('div.view', {}, table.root, details.root)),
    enter: ([index]) => choose(metric.scopes[index]),
  };
}

/**
 * A view that is one table, searched by all its text columns.
 * @type {<Row>(name: string, sortedBy: string, columns: Column<Row>[]) => View}
 */
function plainView(name, sortedBy, columns) {
  const searchText = row =>
      columns.filter(column => !column.numeric).map(column => column.cell(row)).join(' ');
  const table = new Table({name, rows: report[name], columns, sortedBy, searchText});
  return {root: element('div.view', {}, table.root)};
}

/** @return {View} */
function countersView() {
  const {counters} = report;
  return plainView('counters', 'Hits', [
    numberColumn('Hits', counters, row => row.hits),
    numberColumn('Executed', counters, row => row.executed),
    numberColumn('Skipped', counters, row => row.skipped),
    textColumn('Counter', row => row.name, '.code'),
    textColumn('Setting', row => row.spec, '.code'),
  ]);
}

/** @return {View} */
function statisticsView() {
  return plainView('statistics', 'Group', [
    numberColumn('Value', report.statistics, row => row.value),
    {...textColumn('Kind', row => row.kind), width: '9ch'},
    textColumn('Group', row => row.group),
    textColumn('Name', row => row.name, '.code'),
    {...textColumn('Description', row => row.description), width: 'minmax(12ch, 3fr)'},
  ]);
}

/** @return {View} */
function eventsView() {
  const {events} = report;
  const mean = row => ratio(row.sum, row.count);
  return plainView('events', 'Count', [
    numberColumn('Count', events, row => row.count),
    numberColumn('Sum', events, row => row.sum),
    numberColumn('Min', events, row => row.min),
    numberColumn('Mean', events, mean, row => formatMean(mean(row))),
    numberColumn('Max', events, row => row.max),
    textColumn('Event', row => row.name, '.code'),
  ]);
}

/** @return {View} */
function processesView() {
  const state = row =>
      (row.finished ? 'finished' : 'did not finish') + (row.complete ? '' : ', lost counts');
  return plainView('processes', 'Started', [
    textColumn('Program', row => row.program, '.code'),
    {...textColumn('PID', row => String(row.pid)), key: row => row.pid},
    textColumn('Host', row => row.host),
    {...textColumn('Started', row => formatDate(row.started)), key: row => row.started},
    textColumn('State', state),
  ]);
}
