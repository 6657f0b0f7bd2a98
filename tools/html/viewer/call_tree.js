// A metric's call tree, and who calls whom in it.

/**
 * A frame's total is its flat value and its children's totals. Accumulated values would not
 * nest, since a recursive call goes on in the frame that its scope already has.
 * @typedef {{index: number, scope: Scope|null, parent: Frame|null, children: Frame[],
 *            depth: number, calls: Count, selfCalls: Count, indirectCalls: Count,
 *            accumulated: Count, flat: Count, total: Count, mayCallBack: boolean}} Frame
 * @typedef {{scope: Scope|null, calls: Count, total: Count}} Neighbour
 */

/** @type {(index: number, scope: Scope|null, parent: Frame|null, figures: Count[]) => Frame} */
function makeFrame(index, scope, parent, [calls, selfCalls, indirectCalls, accumulated, flat]) {
  const frame = {
    index,
    scope,
    parent,
    children: [],
    depth: parent ? parent.depth + 1 : 0,
    calls,
    selfCalls,
    indirectCalls,
    accumulated,
    flat,
    total: flat,
    mayCallBack: !!parent && (parent.mayCallBack || parent.indirectCalls > 0),
  };
  parent?.children.push(frame);
  return frame;
}

/**
 * Whether enough of an accumulated value is missing from the graph for a reader to notice.
 * @type {(accumulated: Count, drawn: Count) => boolean}
 */
function isPartlyDrawn(accumulated, drawn) { return Number(accumulated) > 1.01 * Number(drawn); }

/** @type {(left: {total: Count}, right: {total: Count}) => number} */
function largestFirst(left, right) { return compare(right.total, left.total); }

class CallTree {
  /** @type {(metric: Metric) => CallTree} */
  static of(metric) { return metric.tree ??= new CallTree(metric); }

  /** @param {Metric} metric */
  constructor(metric) {
    this.root = makeFrame(-1, null, null, [0, 0, 0, 0, 0]);
    /** @type {Frame[]} Parents come first. */
    this.frames = [];
    /** @type {Map<Scope, Frame[]>} */
    this.byScope = new Map(metric.scopes.map(scope => [scope, []]));
    const byPath = [];
    for (const [scopeIndex, parentIndex, ...figures] of report.paths) {
      const scope = report.scopes[scopeIndex];
      const parent = byPath[parentIndex] ?? this.root;
      const frame = scope.metric === metric &&
          makeFrame(this.frames.length, scope, parent, figures.map(readNumber));
      byPath.push(frame);
      if (!frame) continue;
      this.frames.push(frame);
      this.byScope.get(scope).push(frame);
    }
    for (const frame of this.frames.toReversed()) {
      frame.children.sort(largestFirst);
      frame.parent.total = addCounts(frame.parent.total, frame.total);
    }
    this.root.children.sort(largestFirst);
  }

  /** @type {(scopes: Scope[]) => Frame[]} */
  framesOf(scopes) { return scopes.flatMap(scope => this.byScope.get(scope)).sort(largestFirst); }

  /** @type {(scope: Scope) => Count} */
  drawnTotal(scope) { return sumOf(this.byScope.get(scope), frame => frame.total); }

  /** @type {(scope: Scope) => {callers: Neighbour[], callees: Neighbour[]}} */
  neighbours(scope) {
    const callers = new Map();
    const callees = new Map();
    const add = (sums, other, frame) => {
      const {calls, total} = sums.get(other) ?? {calls: 0, total: 0};
      const recursive = addCounts(frame.selfCalls, frame.indirectCalls);
      sums.set(other, {
        scope: other,
        calls: addCounts(calls, subtractCounts(frame.calls, recursive)),
        total: addCounts(total, larger(frame.accumulated, frame.total)),
      });
    };
    for (const frame of this.byScope.get(scope)) {
      add(callers, frame.parent.scope, frame);
      for (const child of frame.children) add(callees, child.scope, child);
    }
    const ranked = sums => [...sums.values()].sort(largestFirst);
    return {callers: ranked(callers), callees: ranked(callees)};
  }

  /**
   * The frames of some scopes that are not below one another, so that nothing counts twice.
   * @type {(scopes: Set<Scope>) => Frame[]}
   */
  outermostFrames(scopes) {
    const frames = [];
    for (const pending = [this.root]; pending.length;) {
      const frame = pending.pop();
      if (scopes.has(frame.scope))
        frames.push(frame);
      else
        frame.children.forEach(child => pending.push(child));
    }
    return frames;
  }
}
