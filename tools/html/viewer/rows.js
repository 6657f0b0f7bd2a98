// The views of functions, counters, statistics, events and processes, and the view of any other
// kind of row.

/** @param {FunctionRow} row */
function describeFunction(row) {
  const scopes = row.file?.scopes.filter(scope => isSameFunction(scope, row));
  const scopeFact = scope => {
    const text =
        `${formatFlat(scope)} flat of ${formatAmount(scope.accumulated, scope.metric.unit)}`;
    return [scope.metric.name, element('a', {href: scopeAddress(scope)}, text)];
  };
  return {
    facts: [['Calls', formatCalls(row)], ...(scopes ?? []).map(scopeFact)],
    more: edgeNeighbours(row, other => goToAddress(edgeEndAddress(other))),
  };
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
      shareColumn(row => row.calls, report.allCalls),
      ...siteColumns('Function'),
    ],
    sortedBy: 'Calls',
    searchText: searchTextOf,
    filters: {
      Called: row => row.calls > 0,
      'Never called': row => !row.calls,
      'Not exact': row => !row.exact,
    },
    onChoose: row => details.show(row, describeFunction),
    onOpen: openSource,
    footnotes: [
      functions.some(row => !row.exact) && INEXACT_NOTE,
      'Not listed: unused inline functions of headers, and unused templates.',
    ],
  });
  return tableView(table, details);
}

/**
 * A view that is one table, searched by all its text columns.
 * @type {<Row>(name: string, sortedBy: string, columns: Column<Row>[],
 *              filters?: Object<string, (row: Row) => boolean>) => View}
 */
function plainView(name, sortedBy, columns, filters) {
  const searchText = row =>
      columns.filter(column => !column.numeric).map(column => column.hint(row)).join(' ');
  return tableView(new Table({name, rows: report[name], columns, sortedBy, searchText, filters}));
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

/** @type {(process: {messages: string}) => string} */
function messagesOf(process) { return process.messages.split('\\x0a').join(' ').trim(); }

/** @type {(process: {state: string}) => boolean} */
function mayBeRunning(process) { return ['running', 'unknown'].includes(process.state); }

const STATE_NAMES = {
  unknown: 'not seen to end',
  finished: 'finished',
  _exit: 'left by _exit',
  exec: 'left by exec',
  running: 'running',
  died: 'did not finish',
};

/** @return {View} */
function processesView() {
  const state = row => STATE_NAMES[row.state] + (row.complete ? '' : ', lost counts') +
      (row.memoryPartial ? ', memory partial' : '');
  const heapColumn = (title, key) => report.processes.some(row => row.heapFollowed) &&
      numberColumn(title, report.processes, key,
                   row => row.heapFollowed ? formatAmount(key(row), 'bytes') : '');
  const columns = [
    textColumn('Program', row => row.program, '.code'),
    {...textColumn('PID', row => String(row.pid)), key: row => row.pid},
    textColumn('Host', row => row.host),
    report.processes.some(row => row.test) && textColumn('Test', row => row.test),
    {
      ...textColumn('Started', row => formatDate(row.startedUs)),
      key: row => row.startedUs,
      width: 'minmax(24ch, 1fr)',
    },
    {...textColumn('State', state), width: 'minmax(26ch, 1fr)'},
    heapColumn('Heap peak', row => row.heapPeak),
    heapColumn('Allocated', row => row.heapTotal),
    report.processes.some(row => row.messages) && textColumn('Said', messagesOf),
  ];
  return plainView('processes', 'Started', columns.filter(Boolean), {
    'Did not finish': row => row.state === 'died',
    'May be running': mayBeRunning,
    'Lost counts': row => !row.complete,
    'Memory partial': row => row.memoryPartial,
    'Said something': row => row.messages,
  });
}

/** @type {(kind: Kind) => View} */
function fieldsView({list, hasSite, types, rows}) {
  const columnOf = ([key, type]) => {
    const title = capitalised(key.replaceAll('_', ' '));
    const name = camelCase(key);
    return type === 'number' ? numberColumn(title, rows, row => row[name]) :
                               textColumn(title, row => String(row[name]));
  };
  const columns =
      Object.entries(types).map(columnOf).concat(hasSite ? siteColumns('Function') : []);
  return plainView(list, columns[0].title, columns);
}
