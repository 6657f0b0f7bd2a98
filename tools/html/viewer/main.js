// Tabs, the history, the theme and the keys that work everywhere.

/**
 * @type {{id: string, title: string, make: () => View, view?: View, link?: HTMLElement,
 *         lastList?: HTMLElement}[]}
 */
const tabs = [
  {id: 'summary', title: 'Summary', make: summaryView},
  report.functions.length && {id: 'functions', title: 'Functions', make: functionsView},
  report.edges.length && {id: 'edges', title: 'Callers', make: edgesView},
  ...report.metrics.map(metric => ({
                          id: `metric-${metric.index}`,
                          title: capitalised(metric.name),
                          make: () => metricView(metric),
                        })),
  report.loops.length && {id: 'loops', title: 'Loops', make: loopsView},
  report.files.length && {id: 'source', title: 'Source', make: sourceView},
  report.counters.length && {id: 'counters', title: 'Counters', make: countersView},
  report.statistics.length && {id: 'statistics', title: 'Statistics', make: statisticsView},
  report.events.length && {id: 'events', title: 'Events', make: eventsView},
  report.processes.length && {id: 'processes', title: 'Processes', make: processesView},
].filter(Boolean);

// The scopes have a tab for each metric. Any other kind with no tab yet gets a plain one.
for (const kind of report.kinds) {
  if (kind.rows.length && kind.list !== 'scopes' && !tabs.some(tab => tab.id === kind.list))
    tabs.push({id: kind.list, title: kind.title, make: () => fieldsView(kind)});
}

let currentTab = tabs[0];
/** Empty while the page follows the system. */
let theme = '';

/**
 * Puts the view's state in the address, and in its tab's link.
 * @param {boolean} [zoomIsStep] whether a new zoom is one that Back undoes
 */
function saveAddress(zoomIsStep) {
  const state = currentTab.view.save?.() ?? {};
  const address = addressOf(currentTab.id, {...state, theme});
  currentTab.link.href = addressOf(currentTab.id, state);
  if (address === location.hash) return;
  const isStep = zoomIsStep && readAddress(address).state.zoom !== readAddress().state.zoom;
  history[isStep ? 'pushState' : 'replaceState'](null, '', address);
}

/** A view is built when it is first shown. */
function followAddress() {
  const {id, state: {theme: _, ...state}} = readAddress();
  currentTab = tabs.find(tab => tab.id === id) ?? tabs[0];
  const isAsLeft = currentTab.view && currentTab.link.hash === addressOf(id, state);
  if (!currentTab.view) {
    currentTab.view = currentTab.make();
    document.getElementById('views').append(currentTab.view.root);
  }
  for (const tab of tabs) {
    tab.link.setAttribute('aria-current', tab === currentTab ? 'page' : 'false');
    tab.view?.root.toggleAttribute('hidden', tab !== currentTab);
  }
  const {root, restore} = currentTab.view;
  (currentTab.lastList ?? root.querySelector('.scroller') ?? root).focus();
  if (!isAsLeft) restore?.(state);
  saveAddress();
}

/** @param {string} address */
function goToAddress(address) {
  saveAddress(true);
  history.pushState(null, '', address);
  followAddress();
}

/** Only the user changes a view, so the address is brought up to date after each action. */
function trackActions() {
  // Browsers limit how often the address may change, so a held key counts when it is let go.
  const save = event => event.repeat || saveAddress(!event.key?.startsWith('Arrow'));
  for (const type of ['click', 'keydown', 'keyup', 'input', 'change']) addEventListener(type, save);
  addEventListener('focusin', ({target}) => {
    if (target.matches('.scroller')) currentTab.lastList = target;
  });
  // A click on plain text would leave no list to take the keys.
  addEventListener('click', () => {
    if (document.activeElement === document.body && getSelection().isCollapsed)
      currentTab.lastList?.focus();
  });
  addEventListener('popstate', followAddress);
}

/** @param {string|null|undefined} name */
function setTheme(name) {
  theme = name === 'dark' || name === 'light' ? name : '';
  document.documentElement.style.colorScheme = theme;
}

/** @type {(use: (storage: Storage) => *) => *} A browser may refuse a page its storage. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function toggleTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  setTheme((theme || system) === 'dark' ? 'light' : 'dark');
  withStorage(storage => storage.setItem('instr-theme', theme));
}

/** The search box of the part that has the focus, or else the view's first. */
function focusSearch() {
  const box = document.activeElement.closest('section')?.querySelector('input') ??
      currentTab.view.root.querySelector('input');
  box?.focus();
  box?.select();
}

function bindPageKeys() {
  const keys = document.getElementById('keys');
  const actions = new Map([['/', focusSearch], ['t', toggleTheme], ['?', () => keys.showModal()]]);
  tabs.slice(0, 9).forEach((tab, i) => actions.set(String(i + 1), () => tab.link.click()));
  document.addEventListener('keydown', event => {
    const isTyping = event.target.matches('input');
    if (isTyping || keys.open || belongsToBrowser(event) || !actions.has(event.key)) return;
    event.preventDefault();
    actions.get(event.key)();
  });
  document.getElementById('show-keys').addEventListener('click', () => keys.showModal());
}

function start() {
  const programs = [...new Set(report.processes.map(row => row.program))];
  const title = programs.slice(0, 3).join(', ') + (programs.length > 3 ? ', …' : '');
  document.getElementById('programs').textContent = title;
  document.title = title ? `${title} – instr report` : 'instr report';
  for (const tab of tabs) {
    tab.link = element('a', {href: `#${tab.id}`}, tab.title);
    document.getElementById('tabs').append(tab.link);
  }
  document.getElementById('theme').addEventListener('click', toggleTheme);
  // These leave the focus in the view, so that its keys go on working.
  document.querySelector('header').addEventListener('mousedown', event => {
    if (event.target.closest('a, button')) event.preventDefault();
  });
  const warnings = summaryWarnings().length;
  if (warnings) tabs[0].link.dataset.warnings = warnings;
  setTheme(readAddress().state.theme ?? withStorage(storage => storage.getItem('instr-theme')));
  bindPageKeys();
  trackActions();
  followAddress();
}

start();
