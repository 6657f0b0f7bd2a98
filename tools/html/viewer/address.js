// The address holds the tab and the state of its view, as in #source?file=a.c&line=140. So a
// reload, a copied link and the browser's Back all lead to the same picture.

/**
 * What is undefined or empty is at its default.
 * @typedef {Object<string, string|number|undefined>} ViewState
 * @typedef {{root: HTMLElement, save?: () => ViewState, restore?: (state: ViewState) => void}} View
 */

/** @type {(tab: string, state?: ViewState) => string} */
function addressOf(tab, state = {}) {
  const set = Object.entries(state).filter(([, value]) => value !== undefined && value !== '');
  const query = String(new URLSearchParams(set)).replaceAll('%2F', '/');
  return query ? `#${tab}?${query}` : `#${tab}`;
}

/** @type {(address?: string) => {id: string, state: ViewState}} */
function readAddress(address = location.hash) {
  const [, id, query] = /^#?([^?]*)(.*)/.exec(address);
  return {id, state: Object.fromEntries(new URLSearchParams(query))};
}

/** @type {(site: Site) => string} */
function sourceAddress(site) {
  return addressOf('source', {file: site.file.path, line: site.line});
}

/** @type {(scope: Scope) => string} It leads to both the row and the frame. */
function scopeAddress(scope) {
  return addressOf(`metric-${scope.metric.index}`, {scope: scope.metric.scopes.indexOf(scope)});
}
