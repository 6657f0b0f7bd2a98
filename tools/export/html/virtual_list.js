// A scrolling list that has elements only for the rows in sight.

// Browsers cut off taller elements. A longer list scrolls faster instead.
const MOST_LIST_PIXELS = 8e6;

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
    this.rows = element('div.rows', {style: `--row-height: ${rowHeight}px`});
    this.extent = element('div.extent', {}, this.rows);
    this.root = element(
        'div.scroller', {...attributes, tabindex: 0, scroll: () => this.draw()}, this.extent);
    new ResizeObserver(() => this.draw()).observe(this.root);
  }

  /** @param {number} count */
  setCount(count) {
    this.count = count;
    this.extent.style.height = `${Math.min(count * this.rowHeight, MOST_LIST_PIXELS)}px`;
    this.draw();
  }

  /** How many pixels of rows go by for each pixel scrolled. */
  get speed() {
    const whole = this.count * this.rowHeight;
    const seen = this.root.clientHeight;
    return whole > MOST_LIST_PIXELS ? (whole - seen) / (MOST_LIST_PIXELS - seen) : 1;
  }

  get rowsInSight() { return Math.max(1, Math.floor(this.root.clientHeight / this.rowHeight)); }

  draw() {
    const offset = this.root.scrollTop * this.speed;
    const first = Math.floor(offset / this.rowHeight);
    const length = Math.max(0, Math.min(this.count - first, this.rowsInSight + 2));
    this.rows.style.top = `${this.root.scrollTop - offset % this.rowHeight}px`;
    this.rows.replaceChildren(...Array.from({length}, (_, i) => this.makeRow(first + i)));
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
   * @param {(index: number) => void} [onChoose]
   */
  constructor(rowHeight, makeRow, attributes, onChoose) {
    const cursorId = `cursor-${CursorList.made++}`;
    super(rowHeight, index => {
      const row = makeRow(index);
      row.dataset.index = index;
      row.setAttribute('aria-selected', index === this.cursor);
      if (index === this.cursor) row.id = `${cursorId}-${index}`;
      return row;
    }, attributes);
    this.cursorId = cursorId;
    this.cursor = 0;
    this.onChoose = onChoose;
    this.root.addEventListener('click', event => {
      const row = event.target.closest('[data-index]');
      // Drawing again would drop the text that the user has just selected.
      if (row && getSelection().isCollapsed) this.choose(Number(row.dataset.index));
    });
    bindKeys(this.root, {
      ArrowUp: () => this.choose(this.cursor - 1),
      ArrowDown: () => this.choose(this.cursor + 1),
      PageUp: () => this.choose(this.cursor - this.rowsInSight),
      PageDown: () => this.choose(this.cursor + this.rowsInSight),
      Home: () => this.choose(0),
      End: () => this.choose(this.count - 1),
    });
  }

  /** @param {number} index */
  choose(index) {
    this.cursor = Math.max(0, Math.min(index, this.count - 1));
    this.reveal(this.cursor);
    this.root.setAttribute('aria-activedescendant', `${this.cursorId}-${this.cursor}`);
    this.onChoose?.(this.cursor);
  }
}
