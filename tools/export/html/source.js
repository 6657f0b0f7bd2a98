// The list of files, and each file's source with what was measured on its lines.

/** @typedef {{functions: FunctionRow[], scopes: Scope[], loops: Loop[]}} LineMeasures */

const SOURCE_ROW_HEIGHT = 20;

/** @type {(site: Site) => string} */
function sourceAddress(site) { return `#source/${site.file.index}/${site.line}`; }

/** @type {(site: Site) => void} */
function openSource(site) {
  if (site.file) location.hash = sourceAddress(site);
}

/** @type {(file: SourceFile) => Map<number, LineMeasures>} */
function measuresByLine(file) {
  const lines = new Map();
  for (const key of ['functions', 'scopes', 'loops']) {
    for (const site of file[key]) {
      if (!lines.has(site.line)) lines.set(site.line, {functions: [], scopes: [], loops: []});
      lines.get(site.line)[key].push(site);
    }
  }
  return lines;
}

/**
 * Several rows share a line when a template has several instances. They are added up.
 * @type {(measures: LineMeasures) => {count: Count, text: string, notes: string[]}}
 */
function annotate({functions, scopes, loops}) {
  const notes = [];
  const calls = sumOf(functions, row => row.calls);
  const iterations = sumOf(loops, row => row.iterations);
  if (functions.length > 1) notes.push(`${formatNumber(functions.length)} functions`);
  if (functions.length && !calls) notes.push('never called');
  for (const metric of new Set(scopes.map(scope => scope.metric))) {
    const own = scopes.filter(scope => scope.metric === metric);
    const sum = key => formatAmount(sumOf(own, scope => scope[key]), metric.unit);
    notes.push(`${metric.name}: ${sum('flat')} flat of ${sum('accumulated')}`);
  }
  if (loops.length) {
    const entries = formatCounted(sumOf(loops, row => row.entries), 'entry', 'entries');
    notes.push(`${formatCounted(iterations, 'iteration')} in ${entries}`);
  }
  if (!functions.length)
    return {count: iterations, text: loops.length ? `↻ ${formatNumber(iterations)}` : '', notes};
  return {
    count: calls,
    text: formatCalls({calls, exact: functions.every(row => row.exact)}),
    notes
  };
}

/** @type {(file: SourceFile) => string} */
function warningAbout(file) {
  if (file.problem) return `The source is not in this report. ${file.problem}.`;
  const started = report.processes.find(process => process.started)?.started;
  return started && file.modified > started ?
      'This file changed after the run began, so the counts may be beside the wrong lines.' :
      '';
}

class SourcePane {
  constructor() {
    this.list = new CursorList(SOURCE_ROW_HEIGHT, index => this.makeLine(index), {role: 'listbox'});
    bindKeys(this.list.root, {n: () => this.step(1), p: () => this.step(-1)});
    /** @type {Set<number>|null} The lines that a search has found. */
    this.found = null;
    this.title = element('h2.code');
    this.warning = element('div');
    this.status = element('span.status', {role: 'status'});
    this.search = searchBox('Find in this file', words => this.find(words), this.list.root);
    this.root = element(
        'section.source', {}, element('div.toolbar', {}, this.title, this.status, this.search),
        this.warning, this.list.root);
  }

  /** @param {SourceFile|undefined} file */
  show(file) {
    if (file === this.file) return;
    this.file = file;
    this.list.setCount(0);
    this.root.hidden = !file;
    if (!file) return;
    this.measures = measuresByLine(file);
    this.annotations = new Map([...this.measures].map(([line, rows]) => [line, annotate(rows)]));
    this.text = file.problem ? null : SourceText.of(file);
    // Without the text, the annotated lines still make an outline of the file.
    this.lines = this.text ? this.text.lines.map((_, index) => index + 1) :
                             [...this.measures.keys()].sort(compare);
    let hottest = {line: 0, count: 0};
    let widest = 0;
    for (const [line, {count, text}] of this.annotations) {
      hottest = count > hottest.count ? {line, count} : hottest;
      widest = Math.max(widest, text.length);
    }
    this.hottest = hottest;
    this.root.style.setProperty('--count-width', `${widest + 3}ch`);
    const warning = warningAbout(file);
    this.title.textContent = file.path;
    this.warning.replaceChildren(warning && notice(warning));
    this.search.value = '';
    this.find([]);
    this.list.root.setAttribute('aria-label', file.path);
    this.list.setCount(this.lines.length);
    this.goTo(hottest.line);
  }

  /** @param {number} line */
  goTo(line) {
    const index = Math.max(0, this.lines.indexOf(line));
    this.list.reveal(this.lines.length);
    this.list.reveal(Math.max(0, index - Math.floor(this.list.rowsInSight / 4)));
    this.list.choose(index);
  }

  /**
   * The browser's own search would see only the lines in sight.
   * @param {string[]} words
   */
  find(words) {
    const matches = line => {
      const text = (this.text?.lines[line - 1] ?? this.firstSiteOn(line).label).toLowerCase();
      return words.every(word => text.includes(word));
    };
    const found = words.length ? this.lines.filter(matches) : null;
    this.found = found && new Set(found);
    this.status.textContent = found ? `${formatCounted(found.length, 'line')}; n and p step` :
                                      'calls, or ↻ loop iterations';
    if (found?.length)
      this.goTo(found.find(line => line >= this.lines[this.list.cursor]) ?? found[0]);
  }

  /** @param {number} direction 1 or -1 */
  step(direction) {
    for (let i = this.list.cursor + direction; i >= 0 && i < this.list.count; i += direction) {
      if ((this.found ?? this.annotations).has(this.lines[i])) return this.goTo(this.lines[i]);
    }
  }

  /** @param {number} index */
  makeLine(index) {
    const line = this.lines[index];
    const {count, text, notes = []} = this.annotations.get(line) ?? {};
    const heat = count ? Math.sqrt(ratio(count, this.hottest.count)) : 0;
    return element(
        'div.line', {role: 'option'},
        element(`span.count${count ? '' : '.unused'}`, {style: `--heat: ${heat}`}, text),
        element('span.number', {}, String(line)),
        this.text ? this.text.colour(index) : element('code', {}, this.firstSiteOn(line).label),
        ...notes.map(note => element('span.note', {}, note)));
  }

  /** @type {(line: number) => Site} */
  firstSiteOn(line) {
    const {functions, scopes, loops} = this.measures.get(line);
    return functions[0] ?? scopes[0] ?? loops[0];
  }
}

/** @return {View} */
function sourceView() {
  const {files} = report;
  const pane = new SourcePane();
  const table = new Table({
    name: 'files',
    rows: files,
    columns: [
      pathColumn('File', file => file.path),
      numberColumn('Calls', files, file => file.calls),
      {
        ...numberColumn('Called', files, file => ratio(file.called, file.functions.length)),
        cell: file => `${formatNumber(file.called)}/${formatNumber(file.functions.length)}`,
        width: '14ch',
      },
    ],
    sortedBy: 'Calls',
    searchText: file => file.path,
    filters: {'With source': file => !file.problem},
    onChoose: file => pane.show(file),
    onOpen: () => pane.list.root.focus(),
  });
  const enter = ([index, line]) => {
    table.choose(files[index]);
    if (pane.file && (files[index] || !pane.list.root.scrollTop))
      pane.goTo(line ?? pane.hottest.line);
    if (files[index]) pane.list.root.focus();
  };
  return {root: element('div.view.files', {}, table.root, pane.root), enter};
}
