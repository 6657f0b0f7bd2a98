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
 * @property {(left: Row, right: Row) => number} [breakTie]
 * @property {(row: Row) => string} searchText
 * @property {Object<string, (row: Row) => boolean>} [filters] choices besides All
 * @property {(row: Row|undefined, byUser: boolean) => void} [onChoose]
 * @property {(row: Row) => void} [onOpen]
 * @property {(string|false)[]} [footnotes]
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
  const cell = row => shareBar(key(row), total);
  return {title: 'Share', key, cell, numeric: true, width: 'clamp(72px, 8vw, 112px)'};
}

/** @type {(...parts: HTMLElement[]) => void} */
function scrollTogether(...parts) {
  for (const moved of parts) {
    moved.addEventListener('scroll', () => {
      for (const part of parts)
        if (part.scrollLeft !== moved.scrollLeft) part.scrollLeft = moved.scrollLeft;
    });
  }
}

/**
 * It is empty until its first `restore`.
 * @template Row
 */
class Table {
  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.options = options;
    /** @type {Row[]} */
    this.shown = [];
    this.filters = {All: () => true, ...options.filters};
    this.list = new CursorList(
        TABLE_ROW_HEIGHT, index => this.makeRow(index), {role: 'grid', 'aria-label': options.name},
        byUser => options.onChoose?.(this.chosen, byUser));
    const open = () => this.chosen && options.onOpen?.(this.chosen);
    bindKeys(this.list.root, {Enter: open});
    this.list.root.addEventListener('dblclick', open);

    this.headings = options.columns.map(column => this.makeHeading(column));
    const headings = element('div.headings', {}, ...this.headings);
    scrollTogether(headings, this.list.root);
    this.status = element('span.status', {role: 'status'});
    this.search = searchBox(
        `Search ${options.name}`, () => this.refresh(), this.list.root,
        () => this.list.choose(this.list.cursor, true));
    this.choices = this.makeChoices();
    const widths = options.columns.map(column => column.width).join(' ');
    const footnotes = options.footnotes?.filter(Boolean) ?? [];
    this.root = element(
        'section.table', {style: `--columns: ${widths}`},
        element('div.toolbar', {}, this.search, options.filters && this.choices, this.status),
        headings, this.list.root,
        footnotes.length > 0 &&
            element('p.footnote', {}, ...footnotes.map(text => element('span', {}, text))));
  }

  /** @return {Row|undefined} */
  get chosen() { return this.shown[this.list.cursor]; }

  /**
   * Sorting again by the same column turns the order around.
   * @param {Column<Row>} column
   */
  makeHeading(column) {
    const click = event => {
      this.sortBy(column, column === this.sortColumn && !this.reversed);
      this.refresh();
      if (event.detail) this.list.root.focus();
    };
    return element(
        `button${column.numeric ? '.numeric' : ''}`, {type: 'button', click}, column.title);
  }

  /** The rows get the focus back, unless the keys are stepping through the choices. */
  makeChoices() {
    let byKeys = false;
    const change = () => {
      this.refresh();
      if (!byKeys) this.list.root.focus();
    };
    const choices = element(
        'select', {
          'aria-label': 'Show',
          change,
          keydown: event => byKeys = event.key !== ' ',
          pointerdown: () => byKeys = false,
        },
        ...Object.keys(this.filters).map(name => element('option', {}, name)));
    bindKeys(choices, {Enter: () => this.list.root.focus(), Escape: () => this.list.root.focus()});
    return choices;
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

  /** @type {(column: Column<Row>, reversed: boolean) => void} */
  sortBy(column, reversed) {
    if (column === this.sortColumn && reversed === this.reversed) return;
    this.sortColumn = column;
    this.reversed = reversed;
    const descending = !column.numeric === reversed;
    const sign = descending ? -1 : 1;
    const keys = this.options.rows.map(row => {
      const key = column.key(row);
      return Number.isNaN(key) ? -Infinity : key;
    });
    const {rows, breakTie = () => 0} = this.options;
    this.order =
        keys.map((_, i) => i)
            .sort((a, b) => sign * compare(keys[a], keys[b]) || breakTie(rows[a], rows[b]));
    this.headings.forEach((heading, i) => {
      const {title} = this.options.columns[i];
      const order = title !== column.title ? '' : descending ? 'descending' : 'ascending';
      heading.dataset.order = order;
      heading.setAttribute('aria-label', order ? `${title}, ${order}` : `Sort by ${title}`);
    });
  }

  refresh() {
    const {rows, name, searchText} = this.options;
    const words = wordsIn(this.search);
    const filter = this.filters[this.choices.value];
    if (words.length) this.searchTexts ??= rows.map(row => searchText(row).toLowerCase());
    const matches = i => words.every(word => this.searchTexts[i].includes(word));
    this.shown = this.order.filter(i => filter(rows[i]) && matches(i)).map(i => rows[i]);
    this.status.textContent =
        `${formatNumber(this.shown.length)} of ${formatNumber(rows.length)} ${name}`;
    this.list.root.setAttribute('aria-rowcount', this.shown.length);
    this.list.setCount(this.shown.length);
    this.list.choose(0);
  }

  /**
   * Chooses a row, even one that the search has hidden.
   * @type {(row: Row|undefined, byUser?: boolean) => void}
   */
  choose(row, byUser) {
    if (!row) return;
    if (!this.shown.includes(row)) {
      this.search.value = '';
      this.choices.value = 'All';
      this.refresh();
    }
    this.list.choose(this.shown.indexOf(row), byUser);
  }

  /** @return {ViewState} */
  save() {
    const sort = (this.reversed ? '-' : '') + this.sortColumn.title;
    return {
      show: this.choices.selectedIndex ? this.choices.value : '',
      search: this.search.value,
      sort: sort === this.options.sortedBy ? '' : sort,
      row: this.list.cursor ? this.options.rows.indexOf(this.chosen) : '',
    };
  }

  /** @param {ViewState} state */
  restore({show, search = '', sort = '', row}) {
    const titled = title => this.options.columns.find(column => column.title === title);
    this.search.value = search;
    this.choices.value = Object.hasOwn(this.filters, show) ? show : 'All';
    this.sortBy(titled(sort.replace(/^-/, '')) ?? titled(this.options.sortedBy), sort[0] === '-');
    this.refresh();
    this.choose(this.options.rows[Number(row)]);
  }
}

/** @type {(table: Table<*>, details?: Details) => View} */
function tableView(table, details) {
  return {
    root: element('div.view', {}, table.root, details?.root),
    save: () => table.save(),
    restore: state => table.restore(state),
  };
}
