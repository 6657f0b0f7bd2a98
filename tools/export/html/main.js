// Tabs, addresses, the theme and the keys that work everywhere. An address is a view's id and
// some numbers, as in #source/2/140, so the browser's Back works.

/** @type {{id: string, title: string, make: () => View, view?: View, link?: HTMLElement}[]} */
const tabs = [
  {id: 'summary', title: 'Summary', make: summaryView},
  report.functions.length && {id: 'functions', title: 'Functions', make: functionsView},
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

let currentTab = tabs[0];

/** A view is built when it is first shown, and then keeps its state. */
function followAddress() {
  const [id, ...place] = location.hash.slice(1).split('/');
  currentTab = tabs.find(tab => tab.id === id) ?? tabs[0];
  if (!currentTab.view) {
    currentTab.view = currentTab.make();
    document.getElementById('views').append(currentTab.view.root);
  }
  for (const tab of tabs) {
    tab.link.setAttribute('aria-current', tab === currentTab ? 'page' : 'false');
    tab.view?.root.toggleAttribute('hidden', tab !== currentTab);
  }
  const {root, enter} = currentTab.view;
  (root.querySelector('.scroller') ?? root).focus();
  enter?.(place.map(Number));
  // Otherwise Back would return to the row that a link chose, not to the one that the user left.
  if (place.length && id !== 'source') history.replaceState(null, '', `#${id}`);
}

function toggleTheme() {
  const {style} = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  style.colorScheme = (style.colorScheme || system) === 'dark' ? 'light' : 'dark';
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
    const isTyping = event.target.matches('input, select');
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
  bindPageKeys();
  addEventListener('hashchange', followAddress);
  followAddress();
}

start();
