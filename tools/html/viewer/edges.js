// Calls by caller, as callers= counted them: a table of all, and the lists of one function.

const UNKNOWN_CALLER = '(unknown)';
const UNCOUNTED = '(not counted)';

/** @type {(edges: Edge[]) => (string|false)[]} */
function edgeNotes(edges) {
  return [
    edges.some(edge => !edge.exact) &&
        '~ not exact: the compiler may remove calls, or some did not reach this callee',
    edges.some(edge => !edge.caller) &&
        `${UNKNOWN_CALLER}: as a rule, from code built without callers=`,
    edges.some(edge => edge.callee.isUncounted) &&
        `${UNCOUNTED}: it may have more calls than these direct ones`,
  ];
}

/** @type {(site: EdgeEnd, choose: (site: EdgeEnd) => void) => Child[]} */
function edgeNeighbours(site, choose) {
  if (!report.edges.length) return [];
  const {edgesIn = [], edgesOut = []} = site;
  const list = (title, edges, side) => {
    const whole = sumOf(edges, edge => edge.calls);
    const itemOf = ({[side]: other, ...edge}) => ({
      label: other?.label ?? UNKNOWN_CALLER,
      figure: element(
          'span', {},
          side === 'callee' && other.isUncounted && element('small', {}, `${UNCOUNTED} `),
          formatCalls(edge)),
      part: edge.calls,
      whole,
      target: other && (() => choose(other)),
    });
    return neighbourList(title, edges.toSorted((a, b) => compare(b.calls, a.calls)).map(itemOf));
  };
  const notes = [
    site.calls > 0 && !edgesIn.length && !report.isPart &&
        'Its callers were built without callers=.',
    ...edgeNotes([...edgesIn, ...edgesOut]),
    'Callees are those that callers= named, and that were called directly.',
  ];
  return [
    ...list('Callers', edgesIn, 'caller'),
    ...list('Callees', edgesOut, 'callee'),
    ...notes.filter(Boolean).map(note => element('p.footnote', {}, note)),
  ];
}

/** @type {(site: EdgeEnd) => string} Its row among the functions, or else its first edge. */
function edgeEndAddress(site) {
  const row = report.functions.indexOf(site);
  return row >= 0 ?
      addressOf('functions', {row}) :
      addressOf('edges', {row: report.edges.indexOf(site.edgesIn?.[0] ?? site.edgesOut[0])});
}

/** @return {View} */
function edgesView() {
  const {edges} = report;
  const endColumns = (title, placeTitle, side) => {
    const label = edge => edge[side]?.label ?? UNKNOWN_CALLER;
    const place = ({[side]: site}) => !site   ? '' :
        side === 'callee' && site.isUncounted ? UNCOUNTED :
                                                placeOf(site);
    return [nameColumn(title, label), pathColumn(placeTitle, place)];
  };
  const details = new Details();
  const describe = site => ({
    facts: [['Calls', site.calls > 0 && formatCalls(site)]],
    more: edgeNeighbours(site, other => goToAddress(edgeEndAddress(other))),
  });
  const table = new Table({
    name: 'edges',
    rows: edges,
    columns: [
      numberColumn('Calls', edges, edge => edge.calls, formatCalls),
      ...endColumns('Function', 'Location', 'callee'),
      ...endColumns('Caller', 'Its location', 'caller'),
    ],
    sortedBy: 'Calls',
    searchText: ({caller, callee}) =>
        `${searchTextOf(callee)} ${caller ? searchTextOf(caller) : UNKNOWN_CALLER}`,
    onChoose: edge => details.show(edge?.callee, describe),
    onOpen: edge => openSource(edge.caller ?? edge.callee),
    footnotes: edgeNotes(edges),
  });
  return tableView(table, details);
}
