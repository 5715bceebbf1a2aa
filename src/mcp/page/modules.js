// Loads, links and runs the page's ES modules as inline scripts.

/**
 * @typedef {object} Module
 * @property {string} url
 * @property {Rewritten} parsed
 * @property {Record<string, () => unknown>} locals reads each exported variable
 * @property {object} scope holds what it imports
 * @property {AsyncGenerator} body
 * @property {Map<string, Module>} needs by specifier
 * @property {Promise<unknown>} [run]
 * @property {object} [namespace]
 */

/** @type {Map<string, Promise<Module>>} */
const modules = new Map();
/** The `imports` of the page's import map. @type {Record<string, string>} */
const importMap = {};

/** Runs code as a classic script. */
function runScript(/** @type {string} */ code) {
  const script = document.createElement("script");
  script.textContent = code;
  document.head.append(script);
  script.remove();
}

/** @type {(specifier: string, base: string) => string} */
function resolveSpecifier(specifier, base) {
  const fits = (/** @type {string} */ key) =>
    key === specifier || (key.endsWith("/") && specifier.startsWith(key));
  const key = Object.keys(importMap).filter(fits).sort().at(-1);
  return (key ? new URL(importMap[key] + specifier.slice(key.length), TAB) : new URL(specifier, base)).href;
}

/** @type {(url: string, source?: string) => Promise<Module>} */
async function defineModule(url, source) {
  if (source === undefined) {
    const response = await fetchFile(url);
    source = await response.text();
    if (response.headers.get("content-type")?.includes("json")) {
      source = `export default JSON.parse(${JSON.stringify(source)})`;
    }
  }
  const parsed = rewrite(source);
  const $module = {
    meta: { url, resolve: (/** @type {string} */ specifier) => resolveSpecifier(specifier, url) },
    import: async (/** @type {unknown} */ specifier) =>
      importModule(resolveSpecifier(String(specifier), url)),
  };
  const scope = Object.assign(Object.create(null), { $module });
  const variables = new Set([...parsed.exports.values()].filter((local) => typeof local === "string"));
  const readers = [...variables].map((local) => `${local}: () => ${local}`);
  // `with` keeps imports live. Stopping at `yield` hoists the functions before any module runs, as cycles need.
  const wrapper = /** @type {any} */ (window);
  wrapper.$define = undefined;
  runScript(
    `$define = function () { with (arguments[0]) return async function* () { "use strict"; yield { ${readers} }; ${parsed.body}\n} }\n//# sourceURL=${url}`,
  );
  if (!wrapper.$define) throw new SyntaxError(`${url.slice(TAB.length)} is no valid module`);
  const body = wrapper.$define(scope)();
  return { url, parsed, scope, body, locals: (await body.next()).value, needs: new Map() };
}

/** @type {(url: string, source?: string) => Promise<Module>} */
function loadModule(url, source) {
  const module = modules.get(url) ?? defineModule(url, source);
  modules.set(url, module);
  return module;
}

/** @type {(module: Module, foreign: Foreign) => () => unknown} */
function reader(module, { from, name }) {
  const other = /** @type {Module} */ (module.needs.get(from));
  return () => (name === "*" ? namespaceOf(other) : Reflect.get(namespaceOf(other), name));
}

/** @type {(module: Module, seen?: Set<Module>) => Map<string, () => unknown>} */
function exportsOf(module, seen = new Set()) {
  const found = new Map();
  if (seen.has(module)) return found;
  seen.add(module);
  for (const from of module.parsed.stars) {
    for (const [name, read] of exportsOf(/** @type {Module} */ (module.needs.get(from)), seen))
      found.set(name, read);
  }
  found.delete("default");
  for (const [name, local] of module.parsed.exports) {
    found.set(name, typeof local === "string" ? module.locals[local] : reader(module, local));
  }
  return found;
}

/** @type {(module: Module) => object} */
function namespaceOf(module) {
  if (module.namespace) return module.namespace;
  const namespace = Object.create(null);
  for (const [name, get] of exportsOf(module))
    Object.defineProperty(namespace, name, { get, enumerable: true });
  module.namespace = namespace;
  return namespace;
}

/**
 * Loads a module and all that it needs, and lists them in the order in which they run.
 * @type {(module: Module, seen?: Set<Module>, order?: Module[]) => Promise<Module[]>}
 */
async function link(module, seen = new Set(), order = []) {
  if (seen.has(module)) return order;
  seen.add(module);
  const specifiers = [...module.parsed.requests];
  const needs = await Promise.all(specifiers.map((from) => loadModule(resolveSpecifier(from, module.url))));
  for (const [index, other] of needs.entries()) {
    module.needs.set(specifiers[index], other);
    await link(other, seen, order);
  }
  for (const [local, foreign] of module.parsed.imports) {
    Object.defineProperty(module.scope, local, { get: reader(module, foreign), configurable: true });
  }
  order.push(module);
  return order;
}

/** @param {Module[]} order */
async function runModules(order) {
  for (const module of order) {
    module.run ??= module.body.next();
    await module.run;
  }
}

/** @type {(url: string) => Promise<object>} */
async function importModule(url) {
  const module = await loadModule(url);
  await runModules(await link(module));
  return namespaceOf(module);
}
