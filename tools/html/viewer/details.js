// The panel beside a table, which says more about the chosen row.

const EXCERPT_LINES = 14;
const LONGEST_TITLE = 100;
const MOST_NEIGHBOURS = 30;

/**
 * A long path loses its start, since the end tells files apart.
 * @type {<Row>(title: string, path: (row: Row) => string) => Column<Row>}
 */
function pathColumn(title, path) {
  return {...textColumn(title, path, '.path'), cell: row => element('bdi', {}, path(row))};
}

/** @type {<Row>(title: string, label: (row: Row) => string) => Column<Row>} */
function nameColumn(title, label) {
  const cell = row => nameElement(label(row));
  return {...textColumn(title, label, '.code'), cell, width: 'minmax(16ch, 3fr)'};
}

/** @type {(title: string) => Column<Site>[]} */
function siteColumns(title) {
  const sortable = site => `${site.file?.path ?? ''}\0${String(site.line).padStart(10)}`;
  return [
    nameColumn(title, site => site.label),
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
 * An item leads to an address, or runs a function, or does neither.
 * @typedef {{label: string, figure: Child, part?: Count, whole?: Count,
 *            target?: string|Function}} RankedItem
 * @type {(items: RankedItem[]) => HTMLElement}
 */
function ranking(items) {
  const makeItem = ({label, figure, part, whole, target}) => {
    const [kind, action] = !target ? ['div', {}] :
        typeof target === 'string' ? ['a', {href: target}] :
                                     ['button', {click: target}];
    return element(
        kind, {...action, title: label},
        target ? element('span.code', {}, nameElement(label)) : element('span.other', {}, label),
        element('span.numeric', {}, figure), part !== undefined && shareBar(part, whole));
  };
  return element('div.ranking', {}, ...items.map(makeItem));
}

/** @type {(title: string, items: RankedItem[]) => Child[]} */
function neighbourList(title, items) {
  if (!items.length) return [];
  const list = ranking(items.slice(0, MOST_NEIGHBOURS));
  const showAll = () => {
    more.closest('.details').focus();
    list.replaceWith(ranking(items));
    more.remove();
  };
  const more = element(
      'button.more', {click: showAll}, `Show ${formatNumber(items.length - MOST_NEIGHBOURS)} more`);
  return [element('h3', {}, title), list, items.length > MOST_NEIGHBOURS && more];
}

class Details {
  constructor() { this.root = element('aside.details', {'aria-label': 'Details', tabindex: -1}); }

  /**
   * @param {Site|undefined} site
   * @param {(site: Site) => {facts: [string, Child][], more?: Child[]}} describe
   */
  show(site, describe) {
    this.root.replaceChildren();
    if (!site) return;
    const {facts, more = []} = describe(site);
    // A template's signature can fill the panel, so a long one comes after the figures.
    const isLong = site.signature.length > LONGEST_TITLE;
    const code = text => element('code', {}, text);
    const parts = [
      element('h2.code', {}, isLong ? site.name : site.signature || site.name),
      factList([
        ['Source', site.file && element('a', {href: sourceAddress(site)}, placeOf(site))],
        ...facts,
      ]),
      ...more,
      excerptOf(site),
      factList([
        ['Signature', isLong && code(site.signature)],
        ['Symbol', site.symbol !== site.name && code(site.symbol)],
      ]),
    ];
    this.root.append(...parts.filter(Boolean));
    this.root.scrollTop = 0;
  }
}
