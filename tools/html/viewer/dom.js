// Building elements. Text only ever becomes text nodes, so no name can be taken for markup.

/** @typedef {Node|string|null|false|undefined} Child Nothing is shown for the last three. */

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

/** @type {(part: Count, whole: Count) => HTMLElement} */
function shareBar(part, whole) {
  const style = `--share: ${Math.min(ratio(part, whole), 1)}`;
  return element('span.share', {style}, formatShare(part, whole));
}

/** @type {(text: string) => HTMLElement} */
function notice(text) { return element('p.notice', {role: 'note'}, text); }

/** @type {(pairs: [string, Child][]) => HTMLElement} */
function factList(pairs) {
  const items =
      pairs.filter(([, value]) => value)
          .flatMap(
              ([name, value]) => [element('dt', {}, capitalised(name)), element('dd', {}, value)]);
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

/** @type {(box: HTMLInputElement) => string[]} In lower case. */
function wordsIn(box) { return box.value.toLowerCase().split(/\s+/).filter(Boolean); }

/**
 * @param {string} label
 * @param {() => void} onSearch
 * @param {HTMLElement} results takes the focus when the user is done
 * @param {() => void} [onEnter]
 * @return {HTMLInputElement}
 */
function searchBox(label, onSearch, results, onEnter) {
  const box = element('input', {
    type: 'search',
    placeholder: label,
    'aria-label': label,
    spellcheck: false,
    input: onSearch
  });
  const enter = () => {
    results.focus();
    onEnter?.();
  };
  bindKeys(box, {
    Enter: enter,
    ArrowDown: enter,
    Escape: () => {
      box.value = '';
      onSearch();
      results.focus();
    },
  });
  return box;
}

/**
 * Marks each of the words wherever it appears, even across elements.
 * @type {(root: HTMLElement, words: string[]) => HTMLElement}
 */
function markWords(root, words) {
  if (!words.length) return root;
  const escaped = words.map(word => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const matches = [...root.textContent.matchAll(new RegExp(escaped.join('|'), 'gi'))].reverse();
  const pieces = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let start = 0, node; (node = walker.nextNode()); start += node.length)
    pieces.push({node, start});
  for (const {node, start} of pieces) {
    for (const {0: word, index} of matches) {
      const from = Math.max(0, index - start);
      const to = Math.min(node.length, index + word.length - start);
      if (from >= to) continue;
      node.splitText(to);
      const found = node.splitText(from);
      found.replaceWith(element('mark', {}, found.data));
    }
  }
  return root;
}
