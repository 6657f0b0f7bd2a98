// A metric's call tree, and who calls whom in it.

/**
 * A frame's total is its flat value and its children's totals. Accumulated values
 * would not nest, since a scope that is still open has not added its own yet.
 * @typedef {{scope: Scope|null, parent: Frame|null, children: Frame[], depth: number,
 *            calls: Count, flat: Count, total: Count}} Frame
 * @typedef {{scope: Scope, calls: Count, total: Count}} Neighbour
 */

/** @type {(scope: Scope|null, parent: Frame|null, calls: Count, flat: Count) => Frame} */
function makeFrame(scope, parent, calls, flat) {
  const depth = parent ? parent.depth + 1 : 0;
  const frame = {scope, parent, children: [], depth, calls, flat, total: flat};
  parent?.children.push(frame);
  return frame;
}

/** @type {(left: {total: Count}, right: {total: Count}) => number} */
function largestFirst(left, right) { return compare(right.total, left.total); }

class CallTree {
  /** @param {Metric} metric */
  constructor(metric) {
    this.root = makeFrame(null, null, 0, 0);
    const byPath = [];
    for (const [scopeIndex, parentIndex, calls, flat] of report.paths) {
      const scope = report.scopes[scopeIndex];
      const parent = byPath[parentIndex] ?? this.root;
      byPath.push(
          scope.metric === metric ? makeFrame(scope, parent, readNumber(calls), readNumber(flat)) :
                                    null);
    }
    /** @type {Frame[]} Parents come first. */
    this.frames = byPath.filter(Boolean);
    for (let i = this.frames.length; i-- > 0;) {
      const frame = this.frames[i];
      frame.children.sort(largestFirst);
      frame.parent.total = addCounts(frame.parent.total, frame.total);
    }
    this.root.children.sort(largestFirst);
  }

  /** @type {(scope: Scope) => {callers: Neighbour[], callees: Neighbour[]}} */
  neighbours(scope) {
    const callers = new Map();
    const callees = new Map();
    const add = (sums, other, frame) => {
      const {calls, total} = sums.get(other) ?? {calls: 0, total: 0};
      sums.set(other, {
        scope: other,
        calls: addCounts(calls, frame.calls),
        total: addCounts(total, frame.total),
      });
    };
    for (const frame of this.frames) {
      if (frame.scope === scope && frame.parent.scope) add(callers, frame.parent.scope, frame);
      if (frame.parent.scope === scope) add(callees, frame.scope, frame);
    }
    const ranked = sums => [...sums.values()].sort(largestFirst);
    return {callers: ranked(callers), callees: ranked(callees)};
  }

  /**
   * What is spent in or below some scopes, with nothing counted twice.
   * @type {(scopes: Set<Scope>) => Count}
   */
  totalWithin(scopes) {
    let total = 0;
    for (const pending = [this.root]; pending.length;) {
      const frame = pending.pop();
      if (scopes.has(frame.scope))
        total = addCounts(total, frame.total);
      else
        frame.children.forEach(child => pending.push(child));
    }
    return total;
  }
}
