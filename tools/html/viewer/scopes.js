// The view of one metric: a flame graph above a table of scopes.

/** @type {(metric: Metric) => Count} */
function unplacedCalls(metric) { return sumOf(metric.scopes, scope => scope.unplacedCalls); }

/** @return {{subject: string, reason: string}[]} */
function partialMemory() {
  const partial = report.processes.filter(row => row.memoryPartial);
  return groupsOf(partial, row => row.memoryPartial).map(([first, ...others]) => {
    const more = ` and ${formatCounted(others.length, 'other process', 'other processes')}`;
    return {
      subject: `Memory figures are partial in ${first.program}${others.length ? more : ''}`,
      reason: first.memoryPartial,
    };
  });
}

/** @type {(scope: Scope) => boolean} */
function hasMoreThanDrawn(scope) {
  const tree = CallTree.of(scope.metric);
  return tree.frames.length > 0 && isPartlyDrawn(scope.accumulated, tree.drawnTotal(scope));
}

/** @type {(metric: Metric) => string} */
function whereTheRestIsDrawn(metric) {
  const places = [
    'a call back into a scope that is already open is drawn in that outer frame',
    unplacedCalls(metric) && 'calls that found the tree full are drawn as their callers',
    report.isPart && 'scopes that were left out are not drawn',
  ];
  return places.filter(Boolean).join(', and ');
}

/** @type {(metric: Metric) => Column<Scope>[]} */
function scopeColumns({scopes, unit, total}) {
  const amountColumn = (title, key, cell) => {
    const column = numberColumn(title, scopes, key, cell);
    const hint = scope => `${formatNumber(key(scope))} ${unit}`;
    // A smaller amount may be the longer text: 999.99 ms and 1.00 s.
    return {...column, hint, width: `max(${column.width}, 10ch + 16px)`};
  };
  const accumulated = scope => (hasMoreThanDrawn(scope) ? PARTLY_DRAWN_MARK : sleepMark(scope)) +
      formatAmount(scope.accumulated, unit);
  const measured = scope => BigInt(scope.calls) - BigInt(scope.untimedCalls);
  const mean = scope =>
      measured(scope) > 0 ? formatAmount(BigInt(scope.accumulated) / measured(scope), unit) : '-';
  return [
    amountColumn('Flat', scope => scope.flat, formatFlat),
    shareColumn(scope => scope.flat, total),
    amountColumn('Accumulated', scope => scope.accumulated, accumulated),
    numberColumn('Calls', scopes, scope => scope.calls),
    amountColumn(
        'Mean', scope => Math.floor(ratio(scope.accumulated, Number(measured(scope)))), mean),
    {...siteColumns('Scope')[0], hint: scope => `${scope.label} ${placeOf(scope)}`},
  ];
}

/** @type {(scope: Scope, choose: (scope: Scope) => void) => Child[]} */
function scopeNeighbours(scope, choose) {
  const {metric} = scope;
  const tree = CallTree.of(metric);
  const recursive = (callee, key) => sumOf(tree.byScope.get(callee), frame => frame[key]);
  const times = (calls, mark = '') => element('small', {}, `${mark}${formatNumber(calls)}× `);
  const itemOf = ({scope: other, calls, total}, callee) => {
    const mayBeMore = other && (recursive(callee, 'indirectCalls') || callee.unplacedCalls);
    return {
      label: other?.label ?? 'outside any scope',
      figure:
          element('span', {}, times(calls, mayBeMore ? '≥' : ''), formatAmount(total, metric.unit)),
      part: total,
      whole: metric.total,
      target: other && (() => choose(other)),
    };
  };
  // These have no amount of their own, which is in that of the outer call.
  const callsOnly = (label, calls) => calls ? [{label, figure: times(calls)}] : [];
  const itself = () => callsOnly('itself', recursive(scope, 'selfCalls'));
  const {callers, callees} = tree.neighbours(scope);
  const callerItems = [
    ...callers.map(caller => itemOf(caller, scope)),
    ...itself(),
    ...callsOnly('itself, indirectly', recursive(scope, 'indirectCalls')),
    ...callsOnly('unknown: full tree', scope.unplacedCalls),
  ];
  const calleeItems = [...callees.map(callee => itemOf(callee, callee.scope)), ...itself()];
  return [
    ...neighbourList('Callers', callerItems),
    ...neighbourList('Callees', calleeItems),
    tree.byScope.get(scope).some(frame => frame.mayCallBack) &&
        element(
            'p.footnote', {}, 'Any calls that it made back into an open scope are not listed.',
            !report.edges.length && ' Build with callers= to count those.'),
  ];
}

/** @type {(scope: Scope, choose: (scope: Scope) => void) => Object} */
function describeScope(scope, choose) {
  const {metric} = scope;
  const exactly = amount => `${formatNumber(amount)} ${metric.unit}`;
  const row = scope.file?.functions.find(each => isSameFunction(each, scope));
  const drawn = formatAmount(CallTree.of(metric).drawnTotal(scope), metric.unit);
  return {
    facts: [
      ['Flat', exactly(scope.flat)],
      ['Accumulated', exactly(scope.accumulated)],
      ['Taken out', scope.overhead && `${exactly(scope.overhead)} of measuring, from flat`],
      ['Slept through', scope.untimedCalls && formatCounted(scope.untimedCalls, 'call')],
      ['Calls', row?.edgesIn && element('a', {href: edgeEndAddress(row)}, 'each one, by caller')],
    ],
    more: [
      hasMoreThanDrawn(scope) &&
          notice(
              `Its frames show ${drawn} of its ` +
              `${formatAmount(scope.accumulated, metric.unit)}: ${whereTheRestIsDrawn(metric)}.`),
      ...scopeNeighbours(scope, choose),
    ],
  };
}

/** @type {(metric: Metric) => View} */
function metricView(metric) {
  const tree = CallTree.of(metric);
  const details = new Details();
  const flames =
      tree.frames.length ? new FlameGraph(metric, tree, scope => table.choose(scope)) : null;
  const chooseNeighbour = scope => {
    table.list.root.focus();
    table.choose(scope, true);
  };
  const unplaced = unplacedCalls(metric);
  const table = new Table({
    name: 'scopes',
    rows: metric.scopes,
    columns: scopeColumns(metric),
    sortedBy: 'Flat',
    // Many scopes have nothing flat, as when one wrapper allocates for all.
    breakTie: (left, right) => compare(right.accumulated, left.accumulated),
    searchText: searchTextOf,
    onChoose: (scope, byUser) => {
      details.show(scope, () => describeScope(scope, chooseNeighbour));
      flames?.mark(scope);
      if (scope && byUser) flames?.goToScope(scope);
    },
    onOpen: openSource,
    footnotes: [
      metric.note,
      metric.scopes.some(scope => scope.mostlyOverhead) && OVERHEAD_NOTE,
      metric.scopes.some(sleepMark) && SLEEP_NOTE,
      metric.scopes.some(hasMoreThanDrawn) && `${PARTLY_DRAWN_MARK} more than its frames show`,
      unplaced &&
          `The call tree was full, so the graph folds ${
              formatCounted(unplaced, 'call')} into their parents`,
    ],
  });
  const doubts = metric.name === 'memory' ? partialMemory() : [];
  const notices = doubts.map(({subject, reason}) => notice(`${subject}: ${reason}.`));
  return {
    root: element('div.view.stacked', {}, ...notices, flames?.root, tableView(table, details).root),
    save: () => ({...flames?.save(), ...table.save()}),
    restore: state => {
      flames?.restore(state);
      table.restore(state);
      table.choose(metric.scopes[Number(state.scope)], true);
    },
  };
}
