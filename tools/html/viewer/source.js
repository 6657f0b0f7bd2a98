// The list of files, and each file's source with what was measured on its lines.

const SOURCE_ROW_HEIGHT = 20;

/** @type {(site: Site) => void} */
function openSource(site) {
  if (site.file) goToAddress(sourceAddress(site));
}

/** @type {(file: SourceFile, isTooShort: boolean) => string} */
function warningAbout(file, isTooShort) {
  if (file.problem) return `The source is not in this report. ${file.problem}.`;
  const started = report.processes.find(process => process.startedUs)?.startedUs;
  const sign = started && file.modified > started ? 'changed after the run began' :
      isTooShort                                  ? 'ends before some lines that were measured' :
                                                    '';
  return sign && `This file ${sign}, so the counts may be beside the wrong lines.`;
}

class SourcePane {
  constructor() {
    this.list = new CursorList(SOURCE_ROW_HEIGHT, index => this.makeLine(index), {role: 'listbox'});
    bindKeys(this.list.root, {n: () => this.step(1), p: () => this.step(-1)});
    this.list.root.addEventListener(
        'scroll', ({target}) => target.style.setProperty('--scrolled', `${target.scrollLeft}px`));
    /** @type {Set<number>|null} The lines that a search has found. */
    this.found = null;
    this.title = element('h2.code');
    this.warning = element('div');
    this.status = element('span.status', {role: 'status'});
    this.search = searchBox('Find in this file', () => this.find(), this.list.root);
    this.root = element(
        'section.source', {hidden: ''},
        element('div.toolbar', {}, this.title, this.status, this.search), this.warning,
        this.list.root);
  }

  /** @param {SourceFile|undefined} file */
  show(file) {
    if (file === this.file) return;
    this.file = file;
    this.list.setCount(0);
    this.root.hidden = !file;
    if (!file) return;
    this.lineRows = rowsByLine(file);
    this.margins = new Map([...this.lineRows].map(([line, rows]) => [line, marginOf(rows)]));
    this.text = file.problem ? null : SourceText.of(file);
    const texts = this.text?.lines ?? [];
    // Where there is no text, the annotated lines still make an outline.
    const outline = [...this.lineRows.keys()].filter(line => line > texts.length).sort(compare);
    this.lines = texts.map((_, index) => index + 1).concat(outline);
    let hottest = {line: 0, count: 0};
    let widest = 0;
    for (const [line, {count, text}] of this.margins) {
      hottest = count > hottest.count ? {line, count} : hottest;
      widest = Math.max(widest, text.length);
    }
    this.hottest = hottest;
    this.root.style.setProperty('--count-width', `${widest + 3}ch`);
    const warning = warningAbout(file, outline.length > 0);
    this.title.textContent = file.path;
    this.warning.replaceChildren(warning && notice(warning));
    this.search.value = '';
    this.find();
    this.list.root.setAttribute('aria-label', file.path);
    this.list.setCount(this.lines.length);
    this.goTo(hottest.line);
  }

  get line() { return this.lines[this.list.cursor]; }

  /** @param {number} line */
  goTo(line) {
    const index = Math.max(0, this.lines.indexOf(line));
    this.list.reveal(this.lines.length);
    this.list.reveal(Math.max(0, index - Math.floor(this.list.rowsInSight / 4)));
    this.list.choose(index);
    this.list.root.scrollLeft = 0;
    this.list.chosenRow?.querySelector('mark')?.scrollIntoView(
        {block: 'nearest', inline: 'nearest'});
  }

  /** The browser's own search would see only the lines in sight. */
  find() {
    const words = wordsIn(this.search);
    const matches = line => {
      const text = (this.text?.lines[line - 1] ?? this.labelOf(line)).toLowerCase();
      return words.every(word => text.includes(word));
    };
    const found = words.length ? this.lines.filter(matches) : null;
    this.found = found && new Set(found);
    this.status.textContent = found ? `${formatCounted(found.length, 'line')}; n and p step` :
                                      'calls, or ↻ loop iterations';
    this.list.redraw();
    if (found?.length) this.goTo(found.find(line => line >= this.line) ?? found[0]);
  }

  /** @param {number} direction 1 or -1 */
  step(direction) {
    for (let i = this.list.cursor + direction; i >= 0 && i < this.list.count; i += direction) {
      if ((this.found ?? this.margins).has(this.lines[i])) return this.goTo(this.lines[i]);
    }
  }

  /** @param {number} index */
  makeLine(index) {
    const line = this.lines[index];
    const {count, text} = this.margins.get(line) ?? {};
    const heat = count ? Math.sqrt(ratio(count, this.hottest.count)) : 0;
    const code = index < this.text?.lines.length ? this.text.colour(index) :
                                                   element('code', {}, this.labelOf(line));
    const notes = this.lineRows.has(line) ? notesOn(this.lineRows.get(line)) : [];
    return element(
        'div.line', {role: 'option'},
        element(`span.count${count ? '' : '.unused'}`, {style: `--heat: ${heat}`}, text),
        element('span.number', {}, String(line)),
        markWords(code, this.found?.has(line) ? wordsIn(this.search) : []),
        ...notes.map(note => element('span.note', {}, note)));
  }

  /** @type {(line: number) => string} */
  labelOf(line) { return groupByDefinition(this.lineRows.get(line))[0].label; }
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
  const save = () => ({
    ...table.save(),
    row: '',
    file: pane.file?.path,
    line: pane.file && pane.line,
    find: pane.search.value,
  });
  const restore = state => {
    const row = files.findIndex(file => file.path === state.file);
    table.restore({...state, row});
    if (!pane.file) return;
    pane.search.value = state.find ?? '';
    pane.find();
    pane.goTo(row >= 0 && state.line ? Number(state.line) : pane.hottest.line);
    if (row >= 0) pane.list.root.focus();
  };
  return {root: element('div.view.files', {}, table.root, pane.root), save, restore};
}
