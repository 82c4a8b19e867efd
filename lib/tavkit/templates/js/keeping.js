// `define`, and how a function outlives its process: as its source, with the values of the
// template's variables that it names. Functions from one template go on sharing those.
const definitions = new Map(); // Name: the home of its value, {owner, reach}, or null if preloaded.
const BUILT_IN = new Set([
  ...Object.getOwnPropertyNames(globalThis),
  ...['this', 'true', 'false', 'null', 'arguments', 'debugger', 'print', 'locals'],
]);
const HOMELESS = { owner: null, reach: () => undefined };
const keepers = new Map(); // A function of the API: the same, with a home as its first argument.

// The compiler wraps each call of a keeper in this, with a way to read the variables there.
api.__keeping = function (callee, reach) {
  const keeper = keepers.get(callee);
  return keeper ? (...args) => keeper({ owner: this, reach }, ...args) : callee;
};

function addKeeper(name, keeper) {
  api[name] = (...args) => keeper(HOMELESS, ...args);
  keepers.set(api[name], keeper);
}

addKeeper('define', (home, path, value, merge = false) => {
  const old = get(api, path);
  if (merge && Array.isArray(old) && Array.isArray(value)) set(api, path, [...old, ...value]);
  else set(api, path, merge && isObject(old) && isObject(value) ? merged(old, value) : value);
  definitions.set(toPath(path)[0], turn.dry ? null : home);
  return old;
});

// A value as JSON, [kind, content]. `notes` gets its functions' sources, and whether a part is lost.
function encoded(value, notes, parents = []) {
  const inner = (item) => encoded(item, notes, [...parents, value]);
  if (typeof value === 'function') {
    const source = Function.prototype.toString.call(value).replace(/__position=\d+;/g, '');
    notes.sources.push(source);
    if (!source.includes('[native code]')) return ['function', source];
  } else if (value === undefined) return ['undefined'];
  else if (typeof value === 'number' && !Number.isFinite(value)) return ['number', String(value)];
  else if (typeof value === 'bigint') return ['bigint', String(value)];
  else if (!isObject(value)) return ['plain', value];
  else if (value instanceof RegExp) return ['regex', [value.source, value.flags]];
  else if (value instanceof Date) return ['date', value.getTime()];
  else if (!parents.includes(value)) {
    if (Array.isArray(value)) return ['list', value.map(inner)];
    if (value instanceof Map) return ['map', [...value].map(inner)];
    if (value instanceof Set) return ['set', [...value].map(inner)];
    if ([Object.prototype, null].includes(Object.getPrototypeOf(value))) {
      return ['object', Object.entries(value).map(([key, item]) => [key, inner(item)])];
    }
  }
  notes.lossy = true;
  return ['undefined'];
}

function revived(source, scope) {
  const made = (code) => {
    const body = `with (this) with (__scope) return ${code}`;
    return new Function('__scope', '__append', '__escape', body).call(
      api,
      scope,
      api.print,
      escaped,
    );
  };
  // A method has no `function` before it.
  for (const code of [`(${source})`, `Object.values({${source}})[0]`]) {
    try {
      return made(code);
    } catch {
      // One that cannot come back must not stop every later turn.
    }
  }
  return function () {
    throw new Error('this function of an earlier turn could not be kept');
  };
}

function decoded([kind, content], scope) {
  const inner = (item) => decoded(item ?? [], scope);
  const readers = {
    plain: () => content,
    number: () => Number(content),
    bigint: () => BigInt(content),
    function: () => revived(content, scope),
    regex: () => new RegExp(...content),
    date: () => new Date(content),
    list: () => content.map(inner),
    map: () => new Map(content.map(inner)),
    set: () => new Set(content.map(inner)),
    object: () => Object.fromEntries(content.map(([key, item]) => [key, inner(item)])),
  };
  return readers[kind]?.();
}

// The variables that the functions in `notes` name, and those that these name in turn.
function captured({ reach }, notes) {
  const found = new Map();
  const tried = new Set();
  for (const source of notes.sources) {
    for (const [name] of source.matchAll(/[\p{ID_Start}_$][\p{ID_Continue}$]*/gu)) {
      if (tried.has(name) || BUILT_IN.has(name) || name.startsWith('__')) continue;
      tried.add(name);
      try {
        const value = reach(name);
        const isOurs = name in api && api[name] === value;
        if (value !== undefined && !isOurs) found.set(name, stringify(encoded(value, notes)));
      } catch {
        // A keyword, a parameter or a word in a string.
      }
    }
  }
  return found;
}

// Rows of [name, value, home] as JSON.
function packed(rows) {
  const groups = [];
  const values = rows.map(([name, value, home]) => {
    const notes = { sources: [], lossy: false };
    const content = encoded(value, notes);
    const own = [...captured(home, notes)];
    const agrees = ({ owner, held }) =>
      owner === home.owner && own.every(([key, text]) => (held.get(key) ?? text) === text);
    if (!groups.some(agrees)) groups.push({ owner: home.owner, held: new Map() });
    const scope = groups.findIndex(agrees);
    own.forEach(([key, text]) => groups[scope].held.set(key, text));
    return { name, content, scope, stateful: own.length > 0 && !notes.lossy };
  });
  return {
    values,
    scopes: groups.map(({ held }) => [...held].map(([k, text]) => [k, parse(text)])),
  };
}

function unpacked({ values, scopes: saved }) {
  const homes = saved.map((pairs) => {
    const owner = Object.create(null);
    // What a class extends was found after it.
    for (const [name, content] of pairs.toReversed()) owner[name] = decoded(content, owner);
    return { owner, reach: (name) => owner[name] };
  });
  return values.map((row) => {
    const home = homes[row.scope];
    return { ...row, home, value: decoded(row.content, home.owner) };
  });
}

function restoreDefinitions(saved) {
  for (const { name, value, home, content, stateful } of saved ? unpacked(saved) : []) {
    // What was just preloaded has all of its surroundings, so it beats a mere copy of itself.
    const fresh = definitions.has(name) && encoded(api[name], { sources: [] });
    if (stateful || !isEqual(fresh, content)) {
      api[name] = value;
      definitions.set(name, home);
    }
  }
}

function keptDefinitions() {
  const rows = [...definitions].filter(([, home]) => home);
  return rows.length ? packed(rows.map(([name, home]) => [name, api[name], home])) : null;
}
