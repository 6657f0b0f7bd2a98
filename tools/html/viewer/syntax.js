// A file's text, coloured as C or C++ one line at a time.

const MOST_LINE_CHARACTERS = 2000;

const KEYWORDS = new Set(
    `alignas alignof auto bool break case catch char class const constexpr continue default delete
     do double else enum explicit extern false float for friend goto if inline int long namespace
     new noexcept nullptr operator private protected public register return short signed sizeof
     static struct switch template this throw true try typedef typename union unsigned using
     virtual void volatile while`.split(/\s+/));

const TOKEN = new RegExp(
    [
      /(?<comment>\/\/.*|\/\*.*?\*\/)/,
      /(?<unclosed>\/\*.*)/,
      /(?<literal>"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|\d[\w.']*)/,
      /(?<directive>^\s*#\s*\w+)/,
      /\w+/,
    ].map(part => part.source)
        .join('|'),
    'gs');

class SourceText {
  /** @type {Map<SourceFile, SourceText>} */
  static parsed = new Map();

  /** @type {(file: SourceFile) => SourceText} */
  static of(file) {
    if (!SourceText.parsed.has(file)) SourceText.parsed.set(file, new SourceText(file));
    return SourceText.parsed.get(file);
  }

  /** @param {SourceFile} file */
  constructor(file) {
    const text = JSON.parse(document.getElementById(`source-${file.index}`).textContent);
    /** @type {string[]} */
    this.lines = text.replace(/^\ufeff/, '').split(/\r\n?|\n/);
    if (!this.lines.at(-1)) this.lines.pop();
    /** Whether each line starts inside a comment, as far as anyone has looked. */
    this.startsInComment = [false];
  }

  /** @type {(index: number) => {text: string, tokens: RegExpMatchArray[], start: number}} */
  scan(index) {
    const opener = this.startsInComment[index] ? '/*' : '';
    const text = opener + this.lines[index];
    const tokens = [...text.matchAll(TOKEN)];
    this.startsInComment[index + 1] = !!tokens.at(-1)?.groups.unclosed;
    return {text, tokens, start: opener.length};
  }

  /** @type {(index: number) => HTMLElement} */
  colour(index) {
    for (let known; (known = this.startsInComment.length - 1) < index;) {
      if (/\/\*|\*\//.test(this.lines[known]))
        this.scan(known);
      else
        this.startsInComment.push(this.startsInComment[known]);
    }
    const {text, tokens, start} = this.scan(index);
    const code = element('code');
    let done = start;
    const take = end => printable(text.slice(done, done = Math.min(end, MOST_LINE_CHARACTERS)));
    for (const {0: token, index: at, groups} of tokens) {
      const kind = groups.comment || groups.unclosed ? 'comment' :
          groups.literal                             ? 'literal' :
          groups.directive || KEYWORDS.has(token)    ? 'keyword' :
                                                       '';
      if (kind && at < MOST_LINE_CHARACTERS)
        code.append(
            take(Math.max(at, start)), element(`span.${kind}`, {}, take(at + token.length)));
    }
    code.append(take(text.length), text.length > MOST_LINE_CHARACTERS ? '…' : '');
    return code;
  }
}
