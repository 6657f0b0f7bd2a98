// Building elements. Text only ever becomes text nodes, so no name can be taken for markup.

/** @typedef {Node|string|null|false|undefined} Child Nothing is shown for the last three. */
/** @typedef {{root: HTMLElement, enter?: (place: number[]) => void}} View */

/**
 * @param {string} kind a tag and its classes, as in `div.card.wide`
 * @param {Object<string, *>} attributes a function listens to the event of that name
 * @param {...Child} children
 * @return {HTMLElement}
 */
function element(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split('.');
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function')
      made.addEventListener(name, value);
    else
      made.setAttribute(name, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

/** @type {(share: number, text?: string) => HTMLElement} */
function shareBar(share, text = formatShare(share)) {
  return element('span.share', {style: `--share: ${Math.min(share, 1)}`}, text);
}

/** @type {(text: string) => HTMLElement} */
function notice(text) { return element('p.notice', {role: 'note'}, text); }

/** @type {(pairs: [string, Child][]) => HTMLElement} */
function factList(pairs) {
  const items =
      pairs.filter(([, value]) => value)
          .flatMap(([name, value]) => [element('dt', {}, name), element('dd', {}, value)]);
  return element('dl', {}, ...items);
}

/** @type {(event: KeyboardEvent) => boolean} */
function belongsToBrowser(event) { return event.ctrlKey || event.metaKey || event.altKey; }

/** @type {(target: HTMLElement, actions: Object<string, () => void>) => void} */
function bindKeys(target, actions) {
  target.addEventListener('keydown', event => {
    if (belongsToBrowser(event) || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

/**
 * @param {string} label
 * @param {(words: string[]) => void} onSearch gets the words in lower case
 * @param {HTMLElement} results takes the focus when the user is done
 * @return {HTMLInputElement}
 */
function searchBox(label, onSearch, results) {
  const search = () => onSearch(box.value.toLowerCase().split(/\s+/).filter(Boolean));
  const box = element(
      'input',
      {type: 'search', placeholder: label, 'aria-label': label, spellcheck: false, input: search});
  bindKeys(box, {
    Enter: () => results.focus(),
    ArrowDown: () => results.focus(),
    Escape: () => {
      box.value = '';
      search();
      results.focus();
    },
  });
  return box;
}
