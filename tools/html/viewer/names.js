// Names that give way around their last part, so that a method outlasts its class and parameters.

const LONGEST_WHOLE_PART = 40;
const LONGEST_ARGUMENTS_ALWAYS_KEPT = 12;
const DEEPEST_ARGUMENTS_KEPT = 4;

/**
 * Text of the same length, with `_` for an operator's name, and NUL for what is deep in brackets.
 * @type {(name: string, brackets: string, depthKept: number) => string}
 */
function maskBrackets(name, brackets, depthKept) {
  let depth = 0;
  const blank = text => '_'.repeat(text.length);
  return name.replace(/\boperator(\(\)|\[\]|[<>=-]+| [^(]+)/g, blank).replace(/./gs, character => {
    const bracket = brackets.indexOf(character);
    if (bracket % 2 === 1 && depth) depth--;
    const shown = depth > depthKept ? '\0' : character;
    if (bracket % 2 === 0) depth++;
    return shown;
  });
}

/** @type {(part: string) => string} */
function collapseArguments(part) {
  for (let depth = DEEPEST_ARGUMENTS_KEPT; depth-- && part.length > LONGEST_WHOLE_PART;) {
    const hidden = [...maskBrackets(part, '<>', depth).matchAll(/\0+/g)];
    for (const {0: run, index} of hidden.reverse())
      if (run.length > LONGEST_ARGUMENTS_ALWAYS_KEPT)
        part = `${part.slice(0, index)}…${part.slice(index + run.length)}`;
  }
  return part;
}

/** @type {(label: string) => HTMLElement} */
function nameElement(label) {
  const outline = maskBrackets(label, '<>(){}[]', 0);
  // It follows the last qualifier, or else the return type.
  const [{length: start}] = /^(.*::)?([^(]* (?=[^ ]*\())?/s.exec(outline);
  const end = start + /^.?[^<([]*/s.exec(outline.slice(start))[0].length;
  return element(
      'span.name', {},
      start > 0 &&
          element('span.owner', {}, element('bdi', {}, collapseArguments(label.slice(0, start)))),
      element('span.method', {}, label.slice(start, end)),
      end < label.length && element('span.rest', {}, collapseArguments(label.slice(end))));
}
