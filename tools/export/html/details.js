// The panel beside a table, which says more about the chosen row.

const EXCERPT_LINES = 14;
const MOST_NEIGHBOURS = 30;

/**
 * A long path loses its start, since the end tells files apart.
 * @type {<Row>(title: string, path: (row: Row) => string) => Column<Row>}
 */
function pathColumn(title, path) {
  return {...textColumn(title, path, '.path'), cell: row => element('bdi', {}, path(row))};
}

/** @type {(title: string) => Column<Site>[]} */
function siteColumns(title) {
  const sortable = site => `${site.file?.path ?? ''}\0${String(site.line).padStart(10)}`;
  return [
    {...textColumn(title, site => site.label, '.code'), width: 'minmax(16ch, 3fr)'},
    {...pathColumn('Location', placeOf), key: sortable, width: 'minmax(12ch, 2fr)'},
  ];
}

/** @type {(site: Site) => HTMLElement|undefined} */
function excerptOf(site) {
  if (!site.file || site.file.problem) return undefined;
  const text = SourceText.of(site.file);
  const excerpt = element('div.excerpt');
  const end = Math.min(site.line + EXCERPT_LINES, text.lines.length + 1);
  for (let line = Math.max(1, site.line); line < end; line++) {
    excerpt.append(
        element('div.line', {}, element('span.number', {}, String(line)), text.colour(line - 1)));
  }
  return excerpt;
}

/**
 * Each item is a name, its share, and a figure. It leads to an address, or runs a function.
 * @type {(items: {label: string, share: number, figure: Child, target: string|Function}[]) =>
 *        HTMLElement}
 */
function ranking(items) {
  const makeItem = ({label, share, figure, target}) => element(
      typeof target === 'string' ? 'a' : 'button',
      {[typeof target === 'string' ? 'href' : 'click']: target, title: label},
      element('span.code', {}, label), element('span.numeric', {}, figure), shareBar(share));
  return element('div.ranking', {}, ...items.map(makeItem));
}

/** @type {(title: string, neighbours: Neighbour[], choose: (scope: Scope) => void) => Child[]} */
function neighbourList(title, neighbours, choose) {
  if (!neighbours.length) return [];
  const items = neighbours.slice(0, MOST_NEIGHBOURS).map(({scope, calls, total}) => {
    const figure = element(
        'span', {}, element('small', {}, `${formatNumber(calls)}× `),
        formatAmount(total, scope.metric.unit));
    const share = ratio(total, scope.metric.total);
    return {label: scope.label, figure, share, target: () => choose(scope)};
  });
  const more = neighbours.length - items.length;
  return [
    element('h3', {}, title),
    ranking(items),
    more > 0 && element('p.footnote', {}, `and ${formatNumber(more)} more`),
  ];
}

class Details {
  constructor() { this.root = element('aside.details', {'aria-label': 'Details', tabindex: -1}); }

  /**
   * @param {Site|undefined} site
   * @param {(site: Site) => {facts: [string, Child][], more?: Child[]}} describe
   */
  show(site, describe) {
    const hadFocus = this.root.contains(document.activeElement);
    this.root.replaceChildren();
    if (!site) return;
    const {facts, more = []} = describe(site);
    const parts = [
      element('h2.code', {}, site.signature || site.name),
      factList([
        ['Source', site.file && element('a', {href: sourceAddress(site)}, placeOf(site))],
        ['Symbol', site.symbol !== site.name && element('code', {}, site.symbol)],
        ...facts,
      ]),
      ...more,
      excerptOf(site),
    ];
    this.root.append(...parts.filter(Boolean));
    if (hadFocus) this.root.focus();
  }
}
