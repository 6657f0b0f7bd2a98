// A scrolling list that has elements only for the rows in sight.

// Browsers cut off taller elements. A longer list scrolls faster instead.
const MOST_LIST_PIXELS = 8e6;
const MOST_SELECTED_ROWS_DRAWN = 1000;

class VirtualList {
  /**
   * @param {number} rowHeight in pixels
   * @param {(index: number) => HTMLElement} makeRow
   * @param {Object<string, *>} attributes of the element that scrolls
   */
  constructor(rowHeight, makeRow, attributes) {
    this.rowHeight = rowHeight;
    this.makeRow = makeRow;
    this.count = 0;
    /** @type {Map<number, HTMLElement>} */
    this.drawn = new Map();
    this.rows = element('div.rows', {style: `--row-height: ${rowHeight}px`});
    this.extent = element('div.extent', {}, this.rows);
    this.root = element(
        'div.scroller', {...attributes, tabindex: 0, scroll: () => this.draw()}, this.extent);
    new ResizeObserver(() => this.draw()).observe(this.root);
    document.addEventListener('copy', () => this.draw(Infinity));
  }

  /** @param {number} count */
  setCount(count) {
    this.count = count;
    this.extent.style.height = `${Math.min(count * this.rowHeight, MOST_LIST_PIXELS)}px`;
    this.redraw();
  }

  /** How many pixels of rows go by for each pixel scrolled. */
  get speed() {
    const whole = this.count * this.rowHeight;
    const seen = this.root.clientHeight;
    return whole > MOST_LIST_PIXELS ? (whole - seen) / (MOST_LIST_PIXELS - seen) : 1;
  }

  get rowsInSight() { return Math.max(1, Math.floor(this.root.clientHeight / this.rowHeight)); }

  /** For when the rows' contents have changed. */
  redraw() {
    this.drawn.clear();
    this.rows.replaceChildren();
    this.draw();
  }

  /**
   * The rows where selected text begins and ends, and those between unless they are too many.
   * @type {(most: number) => number[]}
   */
  selectedRows(most) {
    const {anchorNode, focusNode, isCollapsed} = getSelection();
    const holdsEnd = ([, row]) => row.contains(anchorNode) || row.contains(focusNode);
    const ends = [...this.drawn].filter(holdsEnd).map(([index]) => index).sort(compare);
    const length = ends.at(-1) - ends[0] + 1;
    return !isCollapsed && length <= most ? Array.from({length}, (_, i) => ends[0] + i) : ends;
  }

  /** A row that stays is left in place, since to replace it would drop a selection. */
  draw(mostSelected = MOST_SELECTED_ROWS_DRAWN) {
    const {scrollTop} = this.root;
    const offset = scrollTop * this.speed;
    const first = Math.floor(offset / this.rowHeight);
    const end = Math.min(this.count, first + this.rowsInSight + 2);
    const wanted = new Set(this.selectedRows(mostSelected));
    for (let index = first; index < end; index++) wanted.add(index);
    for (const [index, row] of this.drawn) {
      if (wanted.has(index)) continue;
      row.remove();
      this.drawn.delete(index);
    }
    let next = null;
    for (const index of [...wanted].sort(compare).reverse()) {
      if (!this.drawn.has(index))
        this.drawn.set(index, this.rows.insertBefore(this.makeRow(index), next));
      next = this.drawn.get(index);
      next.style.top = `${index * this.rowHeight - offset + scrollTop}px`;
    }
  }

  /**
   * Scrolls as little as will show a row.
   * @param {number} index
   */
  reveal(index) {
    const most = index * this.rowHeight / this.speed;
    const least = ((index + 1) * this.rowHeight - this.root.clientHeight) / this.speed;
    this.root.scrollTop = Math.min(Math.max(this.root.scrollTop, Math.ceil(least)), most);
    this.draw();
  }
}

/** A list with one chosen row, which the keys and the mouse move. */
class CursorList extends VirtualList {
  static made = 0;

  /**
   * @param {number} rowHeight
   * @param {(index: number) => HTMLElement} makeRow
   * @param {Object<string, *>} attributes
   * @param {(byUser: boolean) => void} [onChoose]
   */
  constructor(rowHeight, makeRow, attributes, onChoose) {
    const idPrefix = `list-${CursorList.made++}`;
    super(rowHeight, index => {
      const row = makeRow(index);
      row.id = `${idPrefix}-${index}`;
      row.dataset.index = index;
      row.setAttribute('aria-selected', index === this.cursor);
      return row;
    }, attributes);
    this.cursor = 0;
    this.onChoose = onChoose;
    const pick = index => this.choose(index, true);
    this.root.addEventListener('click', event => {
      const row = event.target.closest('[data-index]');
      if (row) pick(Number(row.dataset.index));
    });
    bindKeys(this.root, {
      ArrowUp: () => pick(this.cursor - 1),
      ArrowDown: () => pick(this.cursor + 1),
      PageUp: () => pick(this.cursor - this.rowsInSight),
      PageDown: () => pick(this.cursor + this.rowsInSight),
      Home: () => pick(0),
      End: () => pick(this.count - 1),
    });
  }

  get chosenRow() { return this.drawn.get(this.cursor); }

  /** @type {(index: number, byUser?: boolean) => void} */
  choose(index, byUser = false) {
    this.chosenRow?.setAttribute('aria-selected', false);
    this.cursor = Math.max(0, Math.min(index, this.count - 1));
    this.reveal(this.cursor);
    this.chosenRow?.setAttribute('aria-selected', true);
    this.root.setAttribute('aria-activedescendant', this.chosenRow?.id ?? '');
    this.onChoose?.(byUser);
  }
}
