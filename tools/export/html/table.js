// A table that sorts and searches, at any length.

/**
 * @template Row
 * @typedef {Object} Column
 * @property {string} title
 * @property {string} width a CSS grid track
 * @property {(row: Row) => Count|string} key what it sorts by
 * @property {(row: Row) => Node|string} cell
 * @property {boolean} [numeric] aligned right, and sorted largest first
 * @property {string} [classes] as in `.code.dim`
 * @property {(row: Row) => string} [hint] shown under the pointer
 */

/**
 * @template Row
 * @typedef {Object} TableOptions
 * @property {string} name what the rows are, in the plural
 * @property {Row[]} rows
 * @property {Column<Row>[]} columns
 * @property {string} sortedBy the title of a column
 * @property {(row: Row) => string} searchText
 * @property {Object<string, (row: Row) => boolean>} [filters] choices besides All
 * @property {(row: Row|undefined) => void} [onChoose]
 * @property {(row: Row) => void} [onOpen]
 * @property {string|false} [footnote]
 */

const TABLE_ROW_HEIGHT = 26;

/** @type {<Row>(title: string, key: (row: Row) => string, classes?: string) => Column<Row>} */
function textColumn(title, key, classes = '') {
  return {title, key, cell: key, hint: key, classes, width: 'minmax(12ch, 1fr)'};
}

/**
 * A column that is as wide as its widest number, so that no digit is ever cut off.
 * @type {<Row>(title: string, rows: Row[], key: (row: Row) => Count,
 *              cell?: (row: Row) => string) => Column<Row>}
 */
function numberColumn(title, rows, key, cell = row => formatNumber(key(row))) {
  const extreme = sign =>
      rows.reduce((best, row) => sign * compare(key(row), key(best)) > 0 ? row : best);
  // Formatting is slow, so a long list is judged by its two extremes.
  const samples = rows.length > 1000 ? [extreme(1), extreme(-1)] : rows;
  const widest = Math.max(title.length + 2, ...samples.map(row => cell(row).length + 1));
  return {title, key, cell, numeric: true, width: `calc(${widest}ch + 16px)`};
}

/** @type {<Row>(key: (row: Row) => Count, total: Count) => Column<Row>} */
function shareColumn(key, total) {
  const cell = row => shareBar(ratio(key(row), total));
  return {title: 'Share', key, cell, numeric: true, width: '112px'};
}

/** @template Row */
class Table {
  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.options = options;
    /** @type {Row[]} */
    this.shown = [];
    this.words = [];
    this.filter = () => true;
    this.list = new CursorList(
        TABLE_ROW_HEIGHT, index => this.makeRow(index), {role: 'grid', 'aria-label': options.name},
        index => options.onChoose?.(this.shown[index]));
    const open = () => this.shown.length && options.onOpen?.(this.shown[this.list.cursor]);
    bindKeys(this.list.root, {Enter: open});
    // Not dblclick, since the first click replaces the row that was clicked.
    this.list.root.addEventListener('click', event => event.detail === 2 && open());

    this.headings = options.columns.map(
        column => element(
            `button${column.numeric ? '.numeric' : ''}`,
            {type: 'button', click: () => this.sortBy(column)}, column.title));
    this.status = element('span.status', {role: 'status'});
    this.search = searchBox(`Search ${options.name}`, words => {
      this.words = words;
      this.refresh();
    }, this.list.root);
    this.choices = options.filters && this.makeChoices({All: () => true, ...options.filters});
    const widths = options.columns.map(column => column.width).join(' ');
    this.root = element(
        'section.table', {style: `--columns: ${widths}`},
        element('div.toolbar', {}, this.search, this.choices, this.status),
        element('div.grid', {}, element('div.headings', {}, ...this.headings), this.list.root),
        options.footnote && element('p.footnote', {}, options.footnote));
    this.sortBy(options.columns.find(column => column.title === options.sortedBy));
  }

  /** @param {Object<string, (row: Row) => boolean>} filters */
  makeChoices(filters) {
    const change = event => {
      this.filter = filters[event.target.value];
      this.refresh();
    };
    return element(
        'select', {'aria-label': 'Show', change},
        ...Object.keys(filters).map(name => element('option', {}, name)));
  }

  /** @param {number} index */
  makeRow(index) {
    const row = this.shown[index];
    const cells = this.options.columns.map(
        column => element(
            `div${column.numeric ? '.numeric' : ''}${column.classes ?? ''}`,
            {role: 'gridcell', title: column.hint?.(row) ?? ''}, column.cell(row)));
    return element('div.row', {role: 'row', 'aria-rowindex': index + 1}, ...cells);
  }

  /**
   * Sorting again by the same column turns the order around.
   * @param {Column<Row>} column
   */
  sortBy(column) {
    this.descending = column === this.sortColumn ? !this.descending : !!column.numeric;
    this.sortColumn = column;
    const sign = this.descending ? -1 : 1;
    const keys = this.options.rows.map(row => {
      const key = column.key(row);
      return Number.isNaN(key) ? -Infinity : key;
    });
    this.order = keys.map((_, i) => i).sort((a, b) => sign * compare(keys[a], keys[b]));
    this.headings.forEach((heading, i) => {
      const {title} = this.options.columns[i];
      const order = title !== column.title ? '' : this.descending ? 'descending' : 'ascending';
      heading.dataset.order = order;
      heading.setAttribute('aria-label', order ? `${title}, ${order}` : `Sort by ${title}`);
    });
    this.refresh();
  }

  refresh() {
    const {rows, name, searchText} = this.options;
    if (this.words.length) this.searchTexts ??= rows.map(row => searchText(row).toLowerCase());
    const matches = i => this.words.every(word => this.searchTexts[i].includes(word));
    this.shown = this.order.filter(i => this.filter(rows[i]) && matches(i)).map(i => rows[i]);
    this.status.textContent =
        `${formatNumber(this.shown.length)} of ${formatNumber(rows.length)} ${name}`;
    this.list.root.setAttribute('aria-rowcount', this.shown.length);
    this.list.setCount(this.shown.length);
    this.list.choose(0);
  }

  /**
   * Clears the search, and picks a filter by its place among the choices.
   * @param {number} index
   */
  resetFilter(index) {
    this.search.value = '';
    this.words = [];
    this.filter = Object.values(this.options.filters ?? {})[index - 1] ?? (() => true);
    if (this.choices) this.choices.selectedIndex = index;
    this.refresh();
  }

  /**
   * Chooses a row, even one that the search has hidden.
   * @param {Row|undefined} row
   */
  choose(row) {
    if (!row) return;
    if (!this.shown.includes(row)) this.resetFilter(0);
    this.list.choose(this.shown.indexOf(row));
  }
}
