// A flame graph with its root at the top. Each level is a row of a virtual list, and siblings
// too narrow to see share one box, so the number of elements does not grow with the tree.

/**
 * `left` and `width` are fractions of the graph. A box with `merged` stands for that many
 * siblings, from `frame` on.
 * @typedef {{frame: Frame, left: number, width: number, merged?: number}} Box
 */

const FLAME_ROW_HEIGHT = 20;
const NARROWEST_BOX = 1 / 400;
const FLAME_COLOURS = 8;

/**
 * The boxes of each level, with `focus` and its callers at full width.
 * @type {(focus: Frame) => Box[][]}
 */
function layOutFlames(focus) {
  const levels = [];
  for (let frame = focus; frame; frame = frame.parent) levels.push([{frame, left: 0, width: 1}]);
  levels.reverse();
  for (;;) {
    const level = levels.at(-1).flatMap(box => box.merged ? [] : layOutChildren(box, focus.total));
    if (!level.length) return levels;
    levels.push(level);
  }
}

/** @type {(parent: Box, whole: Count) => Box[]} */
function layOutChildren(parent, whole) {
  const boxes = [];
  const {children, total, flat} = parent.frame;
  const end = parent.left + ratio(total, whole) - ratio(flat, whole);
  let left = parent.left;
  for (const frame of children) {
    const width = ratio(frame.total, whole);
    if (width < NARROWEST_BOX) {
      boxes.push({frame, left, width: end - left, merged: children.length - boxes.length});
      break;
    }
    boxes.push({frame, left, width});
    left += width;
  }
  return boxes;
}

/**
 * A name has the same colour wherever it appears.
 * @type {(name: string) => number}
 */
function colourOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return hash % FLAME_COLOURS;
}

class FlameGraph {
  /**
   * @param {Metric} metric
   * @param {CallTree} tree
   * @param {(scope: Scope) => void} onChoose
   */
  constructor(metric, tree, onChoose) {
    this.metric = metric;
    this.tree = tree;
    this.onChoose = onChoose;
    this.cursor = tree.root;
    /** @type {Set<Scope>|null} */
    this.matches = null;
    /** @type {Scope|undefined} The scope whose frames are all marked. */
    this.marked = undefined;
    this.list = new VirtualList(
        FLAME_ROW_HEIGHT,
        depth => element('div.level', {}, ...this.levels[depth].map(box => this.makeBox(box))),
        {role: 'application', 'aria-label': `Flame graph of ${metric.name}. Use the arrow keys.`});
    bindKeys(this.list.root, {
      ArrowUp: () => this.moveTo(this.cursor.parent),
      ArrowDown: () => this.moveTo(this.cursor.children[0]),
      ArrowLeft: () => this.moveTo(this.sibling(-1)),
      ArrowRight: () => this.moveTo(this.sibling(1)),
      Enter: () => this.zoom(this.cursor),
      Backspace: () => this.zoom(this.focus.parent ?? tree.root),
      Escape: () => this.zoom(tree.root),
    });
    this.status = element('span.status', {role: 'status'});
    this.caption = element('p.caption', {'aria-live': 'polite'});
    this.list.root.addEventListener('mouseleave', () => this.describe(this.cursor));
    this.resetButton =
        element('button', {type: 'button', click: () => this.zoom(tree.root)}, 'Reset zoom');
    const search = searchBox('Highlight frames', words => this.highlight(words), this.list.root);
    this.root = element(
        'section.flames', {}, element('div.toolbar', {}, search, this.resetButton, this.status),
        this.list.root, this.caption);
    this.zoom(tree.root);
    this.highlight([]);
  }

  /** @type {(step: number) => Frame|undefined} */
  sibling(step) {
    const siblings = this.cursor.parent?.children ?? [];
    return siblings[siblings.indexOf(this.cursor) + step];
  }

  /** @param {Box} box */
  makeBox({frame, left, width, merged}) {
    const {scope} = frame;
    const label = merged ? `${formatNumber(merged)} more` : scope?.label ?? 'all';
    const made = element(
        'div.frame', {
          style: `left: ${100 * left}%; width: ${100 * width}%`,
          click: () => this.zoom(frame),
          mousemove: () => this.describe(frame, merged),
        },
        width > 0.025 && label);
    const holdsCursor = merged && frame.parent === this.cursor.parent ?
        frame.parent.children.includes(this.cursor, -merged) :
        frame === this.cursor;
    made.classList.add(merged || !scope ? 'plain' : `colour-${colourOf(scope.name)}`);
    made.classList.toggle('cursor', holdsCursor);
    made.classList.toggle('marked', !merged && scope === this.marked);
    made.classList.toggle(
        'faded',
        this.matches ? !!merged || !this.matches.has(scope) : frame.depth < this.focus.depth);
    return made;
  }

  /** @type {(frame: Frame, merged?: number) => void} */
  describe(frame, merged) {
    const {unit} = this.metric;
    const share = formatShare(ratio(frame.total, this.tree.root.total));
    const own = `, ${formatAmount(frame.flat, unit)} flat, ${formatCounted(frame.calls, 'call')}`;
    this.caption.replaceChildren(
        merged ? `${formatCounted(merged, 'narrow frame')}, the largest being ` : '',
        element('b.code', {}, frame.scope?.label ?? 'all'),
        ` ${formatAmount(frame.total, unit)} (${share})${frame.scope ? own : ''}`);
  }

  /** @param {Frame|null|undefined} frame */
  moveTo(frame) {
    if (!frame) return;
    this.cursor = frame;
    // Shift the zoom if the cursor would otherwise leave the picture.
    if (frame.depth <= this.focus.depth)
      this.layOut(frame);
    else if (!this.levels[frame.parent.depth].some(
                 box => box.frame === frame.parent && !box.merged))
      this.layOut(frame.parent);
    this.list.reveal(frame.depth);
    this.describe(frame);
    if (frame.scope) this.onChoose(frame.scope);
  }

  /** @param {Frame} focus */
  layOut(focus) {
    this.focus = focus;
    this.levels = layOutFlames(focus);
    this.resetButton.disabled = !focus.parent;
    this.list.setCount(this.levels.length);
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.focus = frame;
    this.moveTo(frame);
  }

  /** @param {Scope|undefined} scope */
  mark(scope) {
    this.marked = scope;
    this.list.draw();
  }

  /** @param {string[]} words */
  highlight(words) {
    const matches = scope => words.every(word => searchTextOf(scope).toLowerCase().includes(word));
    this.matches = words.length ? new Set(this.metric.scopes.filter(matches)) : null;
    const {total} = this.tree.root;
    this.status.textContent = this.matches ?
        `${formatShare(ratio(this.tree.totalWithin(this.matches), total))} in ` +
            formatCounted(this.matches.size, 'matching scope') :
        `${formatAmount(total, this.metric.unit)} in ` +
            formatCounted(this.tree.frames.length, 'call path');
    this.list.draw();
  }
}
