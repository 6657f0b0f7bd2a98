// The first view: what ran, what to doubt, and the top of each measure.

const SUMMARY_ROWS = 10;

/** @type {(text: string) => string} */
function capitalised(text) { return text.charAt(0).toUpperCase() + text.slice(1); }

/** @return {string} */
function describeRun() {
  const starts = report.processes.map(row => row.started).filter(Boolean);
  const dates = new Set([starts[0], starts.at(-1)].map(formatDate));
  return formatCounted(report.processes.length, 'process', 'processes') +
      (starts.length ? `, started ${[...dates].join(' to ')}` : '');
}

/** @return {HTMLElement[]} */
function summaryWarnings() {
  const processes = count => formatCounted(count, 'process', 'processes');
  const warnings = [];
  const warn = (count, href, subject, rest) =>
      count && warnings.push(element('p.notice', {}, element('a', {href}, subject(count)), rest));
  warn(
      report.processes.filter(row => !row.finished).length, '#processes', processes,
      ' did not finish: crashed, killed, still running, or left by _exit or exec. ' +
          'The counts so far are included.');
  warn(
      report.processes.filter(row => !row.complete).length, '#processes', processes,
      ' could not save some counts, so the figures are too low.');
  warn(
      report.functions.filter(row => !row.exact).length, filteredFunctionsAddress('Not exact'),
      count => formatCounted(count, 'count is', 'counts are'), ` marked ${INEXACT_NOTE}.`);
  for (const metric of report.metrics) {
    warn(
        sumOf(metric.scopes, scope => scope.unplacedCalls), `#metric-${metric.index}`,
        count => formatCounted(count, 'call'),
        ` did not fit in the call tree of ${metric.name}. The flame graph folds them into ` +
            'their parents; the table is whole.');
  }
  return warnings;
}

/** @return {HTMLElement[]} */
function summaryTiles() {
  const tile = (href, figure, label) =>
      element('a.tile', {href}, element('b', {}, figure), element('span', {}, label));
  const {functions, metrics, loops} = report;
  const called = functions.filter(row => row.calls).length;
  return [
    functions.length > 0 &&
        tile(
            filteredFunctionsAddress('Called'), formatNumber(report.calls),
            `calls to ${formatCounted(called, 'function')}`),
    functions.length > 0 &&
        tile(
            filteredFunctionsAddress('Never called'), formatNumber(functions.length - called),
            `of ${formatCounted(functions.length, 'function')} never called`),
    ...metrics.map(
        ({index, name, unit, total, scopes}) => tile(
            `#metric-${index}`, formatAmount(total, unit),
            `${name} in ${formatCounted(scopes.length, 'scope')}`)),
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
 * The snapshot's rows come with the largest first.
 * @type {(title: string, view: string, rows: Site[], key: string, total: Count,
 *         figure: (row: Site) => string) => Child}
 */
function topCard(title, view, rows, key, total, figure) {
  const items = rows.slice(0, SUMMARY_ROWS).filter(row => row[key]).map((row, index) => {
    const label = view === 'loops' ? `${row.label}:${row.line}` : row.label;
    return {label, figure: figure(row), share: ratio(row[key], total), target: `#${view}/${index}`};
  });
  const hasOverhead = rows.slice(0, items.length).some(row => row.mostlyOverhead);
  return items.length > 0 &&
      element(
             'section.card', {}, element('h2', {}, title), ranking(items),
             hasOverhead && element('p.footnote', {}, OVERHEAD_NOTE));
}

/** @return {View} */
function summaryView() {
  const cards = [
    topCard('Most called', 'functions', report.functions, 'calls', report.calls, formatCalls),
    ...report.metrics.map(
        ({index, name, scopes, total}) => topCard(
            `${capitalised(name)}, flat`, `metric-${index}`, scopes, 'flat', total, formatFlat)),
    topCard(
        'Loops, by iterations', 'loops', report.loops, 'iterations', report.iterations,
        loop => formatNumber(loop.iterations)),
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
