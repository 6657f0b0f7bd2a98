// The first view: what ran, what to doubt, and the top of each table.

const SUMMARY_ROWS = 10;
const MOST_MESSAGES = 5;

/** @return {string} */
function describeRun() {
  const starts = report.processes.map(row => row.startedUs).filter(Boolean);
  const dates = new Set([starts[0], starts.at(-1)].map(formatDate));
  return formatCounted(report.processes.length, 'process', 'processes') +
      (starts.length ? `, started ${[...dates].join(' to ')}` : '');
}

/** @return {HTMLElement[]} */
function summaryWarnings() {
  const warnings = [];
  const warn = (count, href, subject, rest) =>
      count && warnings.push(element('p.notice', {}, element('a', {href}, subject(count)), rest));
  const warnOfProcesses = (show, rows, rest) => warn(
      rows.length, addressOf('processes', {show}),
      count => formatCounted(count, 'process', 'processes'), rest);
  if (report.isPart) {
    warnings.push(notice(
        'Options of the command left some rows out of this page. ' +
        'Shares of calls and of scopes are of the whole run.'));
  }
  warnOfProcesses(
      'Did not finish', report.processes.filter(row => row.state === 'died'),
      ' did not finish: crashed or killed. The counts so far are included.');
  warnOfProcesses(
      'May be running', report.processes.filter(mayBeRunning),
      ' had not been seen to end. The counts so far are included.');
  warnOfProcesses(
      'Lost counts', report.processes.filter(row => !row.complete),
      ' could not save some counts, so the figures are too low.');
  if (report.openContexts.length) {
    const lines = report.openContexts.flatMap(line => [line, element('br', {})]);
    warnings.push(element('p.notice', {}, ...lines));
  }
  for (const {subject, reason} of partialMemory())
    warn(1, addressOf('processes', {show: 'Memory partial'}), () => subject, `: ${reason}.`);
  const speakers = report.processes.filter(row => row.messages);
  for (const row of speakers.slice(0, MOST_MESSAGES)) {
    warn(
        1, addressOf('processes', {row: report.processes.indexOf(row)}),
        () => `${row.program} (pid ${row.pid})`, ` said: ${messagesOf(row)}`);
  }
  warnOfProcesses('Said something', speakers.slice(MOST_MESSAGES), ' more said something.');
  warn(
      report.functions.filter(row => !row.exact).length,
      addressOf('functions', {show: 'Not exact'}),
      count => formatCounted(count, 'count is', 'counts are'), ` marked ${INEXACT_NOTE}.`);
  for (const metric of report.metrics) {
    warn(
        unplacedCalls(metric), `#metric-${metric.index}`, count => formatCounted(count, 'call'),
        ` did not fit in the call tree of ${metric.name}. The flame graph folds them into ` +
            'their parents; the table is whole.');
  }
  warn(
      sumOf(report.unknown, row => row.count), '#unknown', count => formatCounted(count, 'item'),
      ' that a later release wrote could not be read.');
  return warnings;
}

/** @return {HTMLElement[]} */
function summaryTiles() {
  const tile = (href, figure, label) =>
      element('a.tile', {href}, element('b', {}, figure), element('span', {}, label));
  const {functions, metrics, loops} = report;
  const peaks = report.processes.filter(row => row.heapFollowed).map(row => row.heapPeak);
  const called = functions.filter(row => row.calls).length;
  return [
    functions.length > 0 &&
        tile(
            addressOf('functions', {show: 'Called'}),
            formatNumber(sumOf(functions, row => row.calls)),
            `calls to ${formatCounted(called, 'function')}`),
    functions.length > 0 &&
        tile(
            addressOf('functions', {show: 'Never called'}), formatNumber(functions.length - called),
            `of ${formatCounted(functions.length, 'function')} never called`),
    ...metrics.map(
        ({index, name, unit, total, scopes}) => tile(
            `#metric-${index}`, formatAmount(total, unit),
            `${name} in ${formatCounted(scopes.length, 'scope')}`)),
    peaks.length > 0 &&
        tile(
            addressOf('processes', {sort: 'Heap peak'}),
            formatAmount(peaks.reduce(larger), 'bytes'),
            peaks.length > 1 ? 'highest heap peak of a process' : 'heap peak'),
    loops.length > 0 &&
        tile(
            '#loops', formatNumber(report.iterations),
            `iterations of ${formatCounted(loops.length, 'loop')}`),
    ...['counters', 'statistics', 'events']
        .filter(name => report[name].length)
        .map(name => tile(`#${name}`, formatNumber(report[name].length), name)),
  ];
}

/**
 * @type {(title: string, view: string, rows: Site[], key: string, whole: Count,
 *         figure: (row: Site) => string) => Child}
 */
function topCard(title, view, rows, key, whole, figure) {
  const top = rows.filter(row => row[key])
                  .sort((left, right) => compare(right[key], left[key]))
                  .slice(0, SUMMARY_ROWS);
  const items =
      top.map(row => ({
                label: view === 'loops' ? `${row.label}:${lineOf(row)}` : row.label,
                figure: figure(row),
                part: row[key],
                whole,
                target: row.metric ? scopeAddress(row) : addressOf(view, {row: rows.indexOf(row)}),
              }));
  const hasOverhead = top.some(row => row.mostlyOverhead);
  return items.length > 0 &&
      element(
             'section.card', {}, element('h2', {}, title), ranking(items),
             top[0].metric?.note && element('p.footnote', {}, top[0].metric.note),
             top.some(sleepMark) && element('p.footnote', {}, SLEEP_NOTE),
             hasOverhead && element('p.footnote', {}, OVERHEAD_NOTE));
}

/** @return {View} */
function summaryView() {
  const cards = [
    topCard('Most called', 'functions', report.functions, 'calls', report.allCalls, formatCalls),
    ...report.metrics.map(
        ({index, name, scopes, total}) => topCard(
            `${capitalised(name)}, flat`, `metric-${index}`, scopes, 'flat', total, formatFlat)),
    topCard(
        'Loops, by iterations', 'loops', report.loops, 'iterations', report.iterations,
        formatIterations),
  ];
  const embedded = report.files.filter(file => !file.problem).length;
  const about = `Written by instr ${report.version}. This page holds the source of ` +
      `${formatNumber(embedded)} of ${formatCounted(report.files.length, 'file')}.`;
  return {
    root: element(
        'div.summary', {tabindex: -1}, element('p.run', {}, describeRun()), ...summaryWarnings(),
        element('div.tiles', {}, ...summaryTiles()), element('div.cards', {}, ...cards),
        element('p.footnote', {}, about)),
  };
}
