// A flame graph with its root at the top. Each level is a row of a virtual list, and siblings
// too narrow to see share one box, so the number of elements does not grow with the tree.

/**
 * `left` and `width` are fractions of the graph. A box with `merged` stands for that many
 * siblings, from `frame` on.
 * @typedef {{frame: Frame, left: number, width: number, merged?: number}} Box
 */

const FLAME_ROW_HEIGHT = 20;
const NARROWEST_BOX = 1 / 400;
const NARROWEST_LABEL = 1 / 40;
const NARROWEST_GOAL = 1 / 12;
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
    this.cursor = this.focus = tree.root;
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
      n: () => this.stepToMatch(1),
      p: () => this.stepToMatch(-1),
    });
    this.status = element('span.status', {role: 'status'});
    this.caption = element('p.caption', {'aria-live': 'polite'});
    this.list.root.addEventListener('mouseleave', () => this.describe(this.cursor));
    const reset = () => {
      this.list.root.focus();
      this.zoom(tree.root);
    };
    this.resetButton = element('button', {type: 'button', click: reset}, 'Reset zoom');
    this.search =
        searchBox('Find frames', () => this.highlight(), this.list.root, () => this.stepToMatch(1));
    this.root = element(
        'section.flames', {},
        element('div.toolbar', {}, this.search, this.resetButton, this.status), this.list.root,
        this.caption);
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
        width > NARROWEST_LABEL && nameElement(label));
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
    const amount = count => formatAmount(count, this.metric.unit);
    const figures = [
      ` ${amount(frame.total)} (${formatShare(frame.total, this.metric.total)})`,
      isPartlyDrawn(frame.accumulated, frame.total) &&
          `${PARTLY_DRAWN_MARK}${amount(frame.accumulated)} accumulated`,
      frame.scope && `${amount(frame.flat)} flat, ${formatCounted(frame.calls, 'call')}`,
    ];
    this.caption.replaceChildren(
        merged ? `${formatCounted(merged, 'narrow frame')}, the largest being ` : '',
        element('b.code', {}, nameElement(frame.scope?.label ?? 'all')),
        figures.filter(Boolean).join(', '));
  }

  /** @type {(frame: Frame) => Box|undefined} */
  boxOf(frame) { return this.levels[frame.depth]?.find(box => box.frame === frame && !box.merged); }

  /** @param {Frame|null|undefined} frame a neighbour of the cursor */
  moveTo(frame) {
    if (!frame) return;
    // Shift the zoom if the cursor would otherwise leave the picture.
    const focus = frame.depth <= this.focus.depth ? frame :
        this.boxOf(frame.parent)                  ? this.focus :
                                                    frame.parent;
    this.layOut(focus, frame);
    this.list.reveal(frame.depth);
    if (frame.scope) this.onChoose(frame.scope);
  }

  /** @type {(focus: Frame, cursor: Frame) => void} */
  layOut(focus, cursor) {
    this.focus = focus;
    this.cursor = cursor;
    this.levels = layOutFlames(focus);
    // A click on a disabled button would leave no list with the keys.
    this.resetButton.setAttribute('aria-disabled', !focus.parent);
    this.list.setCount(this.levels.length);
    this.describe(cursor);
  }

  /** Scrolls to the cursor, with its caller and as many levels of callees as fit. */
  revealCursor() {
    const {depth} = this.cursor;
    let last = depth;
    for (let frame = this.cursor; frame && this.boxOf(frame); frame = frame.children[0])
      last = frame.depth;
    this.list.reveal(this.cursor === this.focus ? this.levels.length - 1 : last);
    this.list.reveal(Math.max(0, depth - 1));
    this.list.reveal(depth);
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.layOut(frame, frame);
    this.revealCursor();
    if (frame.scope) this.onChoose(frame.scope);
  }

  /** @type {(frame: Frame) => boolean} */
  isLegible(frame) { return this.boxOf(frame)?.width > NARROWEST_LABEL; }

  /**
   * Puts the cursor on any frame, with no more of a zoom than it takes to read its name.
   * @param {Frame} frame
   */
  goTo(frame) {
    let focus = frame;
    while (focus.parent && ratio(frame.total, focus.parent.total) >= NARROWEST_GOAL)
      focus = focus.parent;
    const isInZoom = frame.depth >= this.focus.depth && this.isLegible(frame);
    this.layOut(isInZoom ? this.focus : focus, frame);
    this.revealCursor();
  }

  /** @param {Scope} scope */
  goToScope(scope) {
    const frames = this.tree.framesOf([scope]);
    if (frames.length) this.goTo(frames.find(frame => this.isLegible(frame)) ?? frames[0]);
  }

  /** @param {number} direction 1 or -1, where the largest frame comes first */
  stepToMatch(direction) {
    if (!this.found.length) return;
    const next = this.foundIndex < 0 && direction < 0 ? -1 : this.foundIndex + direction;
    this.foundIndex = (next + this.found.length) % this.found.length;
    this.goTo(this.found[this.foundIndex]);
    this.onChoose(this.cursor.scope);
  }

  /** @param {Scope|undefined} scope */
  mark(scope) {
    this.marked = scope;
    this.list.redraw();
  }

  highlight() {
    const words = wordsIn(this.search);
    const matches = scope => words.every(word => searchTextOf(scope).toLowerCase().includes(word));
    const scopes = words.length ? this.metric.scopes.filter(matches) : [];
    this.matches = words.length ? new Set(scopes) : null;
    this.found = this.tree.framesOf(scopes);
    this.foundIndex = -1;
    const within = () => sumOf(this.tree.outermostFrames(this.matches), frame => frame.total);
    this.status.textContent = this.matches ?
        `${formatShare(within(), this.metric.total)} in ` +
            `${formatCounted(this.found.length, 'matching frame')}; n and p step` :
        `${formatAmount(this.tree.root.total, this.metric.unit)} in ` +
            formatCounted(this.tree.frames.length, 'call path');
    this.list.redraw();
  }

  /** @return {ViewState} */
  save() {
    return {
      zoom: this.focus.parent ? this.focus.index : '',
      frame: this.cursor === this.focus ? '' : this.cursor.index,
      find: this.search.value,
    };
  }

  /** @param {ViewState} state */
  restore({zoom, frame, find = ''}) {
    const focus = this.tree.frames[Number(zoom)] ?? this.tree.root;
    this.search.value = find;
    this.layOut(focus, this.tree.frames[Number(frame)] ?? focus);
    this.highlight();
    this.revealCursor();
  }
}
