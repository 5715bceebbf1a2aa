// Rewrites an ES module as the body of a function. A client allows only inline scripts, and an inline
// module can import nothing.

/**
 * @typedef {{ from: string, name: string }} Foreign another module's export; `*` is all of them
 * @typedef {object} Rewritten
 * @property {string} body
 * @property {Set<string>} requests the specifiers that it imports, in order
 * @property {Map<string, Foreign>} imports by local name
 * @property {Map<string, string | Foreign>} exports a local name, or what is exported again
 * @property {string[]} stars the specifiers of `export * from`
 */

/**
 * @param {string} source
 * @returns {Rewritten}
 */
// biome-ignore lint/correctness/noUnusedVariables: the frame's scripts are joined into one
function rewrite(source) {
  const tokens = tokenize(source);
  /** @type {Rewritten} */
  const module = { body: "", requests: new Set(), imports: new Map(), exports: new Map(), stars: [] };
  let copied = source.startsWith("#!") ? source.indexOf("\n") : 0;
  /** @param {number} at */
  const text = (at) => tokens[at]?.text;
  /** @param {number} at */
  const nameAt = (at) => (tokens[at].kind === "string" ? text(at).slice(1, -1) : text(at));

  /** @type {(first: number, last: number, replacement: string) => void} */
  const replace = (first, last, replacement) => {
    const [start, end] = [tokens[first].start, tokens[last].start + text(last).length];
    // Its line ends stay, so that an error's line number is the file's.
    module.body += source.slice(copied, start) + source.slice(start, end).replace(/.+/g, "") + replacement;
    copied = end;
  };

  /** The first token of each item between the bracket at `at` and its partner. */
  const items = (/** @type {number} */ at) => {
    const firsts = [];
    for (let item = at + 1; item < tokens[at].last; item = Math.max(item + 1, tokens[item].last)) {
      const follows = item === at + 1 || text(item - 1) === ",";
      if (follows && text(item) !== ",") firsts.push(item);
    }
    return firsts;
  };

  /** `{ a, b as c }`, as pairs of names. */
  const pairs = (/** @type {number} */ at) =>
    items(at).map((item) => [nameAt(item), nameAt(text(item + 1) === "as" ? item + 2 : item)]);

  /** Removes the statement that starts at `first`, and has its specifier at `at`. */
  const request = (/** @type {number} */ first, /** @type {number} */ at) => {
    replace(first, text(at + 1) === "with" ? tokens[at + 2].last : at, ";");
    module.requests.add(nameAt(at));
    return nameAt(at);
  };

  /** @type {(at: number) => void} */
  const exportPattern = (at) => {
    if (text(at) === "...") exportPattern(at + 1);
    else if (text(at) !== "{" && text(at) !== "[") module.exports.set(text(at), text(at));
    else {
      for (const item of items(at)) {
        exportPattern(text(tokens[item].last + 1) === ":" ? tokens[item].last + 2 : item);
      }
    }
  };

  /** @param {number} first the `const`, `let` or `var` */
  const exportVariables = (first) => {
    exportPattern(first + 1);
    for (let at = first + 2; at < tokens.length; at++) {
      const { kind, depth, newline } = tokens[at];
      if (depth > 0) continue;
      const starts = kind === "string" || (kind === "name" && !["in", "instanceof"].includes(text(at)));
      if (text(at) === ";" || (newline && starts && endsValue(tokens[at - 1]))) return;
      if (text(at) === ",") exportPattern(at + 1);
    }
  };

  /** @param {number} first */
  const importStatement = (first) => {
    let end = first + 1;
    while (tokens[end].kind !== "string") end = tokens[end].last + 1;
    const from = request(first, end);
    for (let at = first + 1; at < end - 1; at = tokens[at].last + 1) {
      if (text(at) === "{") for (const [name, local] of pairs(at)) module.imports.set(local, { from, name });
      else if (text(at) === "*") module.imports.set(text(at + 2), { from, name: "*" });
      else if (at === first + 1) module.imports.set(text(at), { from, name: "default" });
    }
  };

  /** @param {number} first */
  const exportStatement = (first) => {
    const next = first + 1;
    if (text(next) === "*" && text(next + 1) === "as") {
      module.exports.set(nameAt(next + 2), { from: request(first, next + 4), name: "*" });
    } else if (text(next) === "*") module.stars.push(request(first, next + 2));
    else if (text(next) === "{") {
      const { last } = tokens[next];
      const from = text(last + 1) === "from" ? request(first, last + 2) : void replace(first, last, ";");
      for (const [name, exported] of pairs(next)) module.exports.set(exported, from ? { from, name } : name);
    } else if (["const", "let", "var"].includes(text(next))) {
      replace(first, first, ";");
      exportVariables(next);
    } else exportDeclaration(first, text(next) === "default");
  };

  /** A function or a class or, as the default, any value. */
  const exportDeclaration = (/** @type {number} */ first, /** @type {boolean} */ isDefault) => {
    const prefix = isDefault ? first + 1 : first;
    let keyword = text(prefix + 1) === "async" ? prefix + 2 : prefix + 1;
    const declares = text(keyword) === "function" || text(keyword) === "class";
    if (text(keyword + 1) === "*") keyword++;
    const named = declares && tokens[keyword + 1].kind === "name" && text(keyword + 1) !== "extends";
    replace(first, prefix, declares ? ";" : ";const $default =");
    if (declares && !named) replace(keyword, keyword, `${text(keyword)} $default`);
    const local = named ? text(keyword + 1) : "$default";
    module.exports.set(isDefault ? "default" : local, local);
  };

  tokens.forEach(({ kind, text: word, depth }, at) => {
    if (kind !== "name") return;
    if (word === "export" && depth === 0) exportStatement(at);
    if (word !== "import") return;
    if (text(at + 1) === ".") replace(at, at, "$module");
    else if (text(at + 1) === "(") {
      const after = tokens[tokens[at + 1].last + 1];
      const isMethod = after?.text === "{" && !after.newline;
      if (!isMethod) replace(at, at, "$module.import");
    } else if (depth === 0) importStatement(at);
  });
  module.body += source.slice(copied);
  return module;
}
