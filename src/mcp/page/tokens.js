// Splits JavaScript into tokens, well enough to find its imports and exports.

/**
 * @typedef {object} Token
 * @property {string} text
 * @property {"name" | "property" | "string" | "value" | "mark"} kind
 * @property {number} start
 * @property {number} depth of brackets around it
 * @property {boolean} newline whether a line ends before it
 * @property {number} last the index of its closing bracket, or else its own
 */

const GAP = /(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/|^#!.*)*/y;
/** @type {[Token["kind"], RegExp][]} */
const TOKENS = [
  ["name", /[#$_\p{ID_Start}\\][$\p{ID_Continue}\\]*/uy],
  ["string", /"(?:[^"\\]+|\\[\s\S])*(?:"|$)|'(?:[^'\\]+|\\[\s\S])*(?:'|$)/y],
  ["value", /\.?\d[\w.]*/y],
  ["mark", /\.\.\.|\+\+|--|[\s\S]/y],
];
const TEMPLATE = /[`}](?:[^`\\$]+|\\[\s\S]|\$(?!\{))*(?:`|\$\{|$)/y;
const PATTERN = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/\w*/y;
const BEFORE_VALUE =
  /^(?:await|case|default|delete|do|else|in|instanceof|new|of|return|throw|typeof|void|yield)$/;

/**
 * Whether an expression can end with this token.
 * @param {Token} token
 */
function endsValue({ kind, text }) {
  if (kind === "name") return !BEFORE_VALUE.test(text);
  return kind !== "mark" || [")", "]", "}", "++", "--"].includes(text);
}

/**
 * @param {string} source
 * @returns {Token[]}
 */
// biome-ignore lint/correctness/noUnusedVariables: the frame's scripts are joined into one
function tokenize(source) {
  /** @type {Token[]} */
  const tokens = [];
  /** @type {number[]} */
  const open = [];
  let at = 0;
  // A slash starts a pattern where a value may come, and divides where one has just ended.
  let valueMayCome = true;
  /** @param {RegExp} form */
  const read = (form) => {
    form.lastIndex = at;
    return form.exec(source)?.[0] ?? "";
  };
  for (;;) {
    const gap = read(GAP);
    at += gap.length;
    if (at >= source.length) return tokens;
    const inTemplate = source[at] === "}" && tokens[open.at(-1) ?? -1]?.text.endsWith("${");
    /** @type {Token["kind"]} */
    let kind = "value";
    /** @type {string} */
    let text = source[at] === "`" || inTemplate ? read(TEMPLATE) : valueMayCome ? read(PATTERN) : "";
    const opensTemplate = text.endsWith("${");
    for (const [itsKind, form] of TOKENS) {
      if (!text) [kind, text] = [itsKind, read(form)];
    }
    if (kind === "name" && tokens.at(-1)?.text === ".") kind = "property";
    if (opensTemplate) kind = "mark";

    const opener = inTemplate || (kind === "mark" && ")]}".includes(text)) ? open.pop() : undefined;
    if (opener !== undefined) tokens[opener].last = tokens.length;
    /** @type {Token} */
    const token = {
      text,
      kind,
      start: at,
      depth: open.length,
      newline: gap.includes("\n"),
      last: tokens.length,
    };
    if (opensTemplate || (kind === "mark" && "([{".includes(text))) open.push(tokens.length);
    tokens.push(token);
    at += text.length;

    const head = text === ")" && opener ? tokens[opener - 1] : undefined;
    const endsCondition = head?.kind === "name" && ["if", "for", "while"].includes(head.text);
    valueMayCome = !endsValue(token) || text === "}" || endsCondition;
  }
}
