// Variables. `variables` is a copy of the four scopes laid over each other by top-level name, and
// every write goes to its scope and to that copy.
const scopes = { global: {}, initial: {}, local: {}, message: {} };
const cache = (api.variables = {});
const agreed = Object.fromEntries(Object.keys(scopes).map((scope) => [scope, new Map()]));
const earlierMessages = new Map();
let variableSchema = null;

function refresh(name) {
  const holder = Object.values(scopes).findLast((scope) => Object.hasOwn(scope, name));
  if (holder) set(cache, [name], parse(stringify(holder[name]) ?? 'null'));
  else delete cache[name];
}

// Python's changes come in, and ours go out, as {scope: {set, removed}}.
calls.receive = (changes) => {
  for (const [scope, { set: values, removed }] of Object.entries(changes)) {
    for (const name of removed) {
      delete scopes[scope][name];
      agreed[scope].delete(name);
    }
    for (const [name, value] of Object.entries(values)) {
      if (name === '__proto__') continue;
      scopes[scope][name] = value;
      agreed[scope].set(name, stringify(value));
    }
    [...removed, ...Object.keys(values)].forEach(refresh);
  }
};

calls.changes = () => {
  const changes = {};
  for (const [scope, held] of Object.entries(scopes)) {
    const before = agreed[scope];
    const texts = Object.entries(held).map(([name, value]) => [name, stringify(value)]);
    const now = (agreed[scope] = new Map(texts.filter(([, text]) => text !== undefined)));
    const names = [...now.keys()].filter((name) => now.get(name) !== before.get(name));
    const removed = [...before.keys()].filter((name) => !now.has(name));
    if (names.length || removed.length) {
      changes[scope] = { set: Object.fromEntries(names.map((n) => [n, held[n]])), removed };
    }
  }
  return changes;
};

// Options may be just a flag, a scope, a kind of result, or `dryRun`. Other text means nothing,
// as in ST-Prompt-Template: cards write `getvar('a', 'none')` in the hope of a default.
function optionsOf(given) {
  if (typeof given === 'boolean') return { dryRun: given };
  if (typeof given !== 'string') return given ?? {};
  if (/^(n|[nx]xs?)$/.test(given)) return { flags: given };
  if (/^(old|new|fullcache)$/.test(given)) return { results: given };
  const isScope = given === 'cache' || Object.hasOwn(scopes, given);
  return isScope ? { scope: given, inscope: given, outscope: given } : {};
}

// An earlier message is stored for good, so a write to it lasts only for this run.
function messageScope({ id, role = 'assistant' }) {
  const given = id !== undefined && id !== null;
  const own = api.lastMessageId;
  const at = given ? (id < 0 ? own + 1 + id : Number(id)) : messageIds(role, -1)[0];
  if (at === undefined || at === own) return scopes.message;
  if (!earlierMessages.has(at)) earlierMessages.set(at, ask('messageVariables', at));
  return earlierMessages.get(at);
}

function holderOf(scope, { withMsg }) {
  if (withMsg && (scope === 'message' || scope === 'cache')) return messageScope(withMsg);
  if (scope !== 'cache' && !Object.hasOwn(scopes, scope)) {
    throw new Error(`there is no scope ${stringify(scope)}`);
  }
  return scopes[scope] ?? cache;
}

const whole = (key) => key === null || key === undefined || key === '';
const read = (holder, key) => (whole(key) ? holder : get(holder, key));

// With `index`, a variable may be JSON text, as SillyTavern's own commands keep lists.
const opened = (value) => (typeof value === 'string' ? parse(value || '{}') : cloneDeep(value));

function getvar(key, given) {
  const options = optionsOf(given);
  let value = read(holderOf(options.scope ?? 'cache', options), key);
  if (options.index != null) value = opened(value)?.[options.index];
  if (value === undefined) return options.defaults;
  return options.clone ? cloneDeep(value) : value;
}

function checkSchema(key, value) {
  const [name] = whole(key) ? [] : toPath(key);
  const trial = whole(key) ? value : set({ ...cache, [name]: cloneDeep(cache[name]) }, key, value);
  const issue = variableSchema
    .safeParse(trial)
    .error?.issues.find(({ code, path }) =>
      path.length ? whole(key) || String(path[0]) === name : code !== 'unrecognized_keys',
    );
  if (issue) throw new Error(`the schema refuses ${issue.path.join('.')}: ${issue.message}`);
}

function store(holder, key, value) {
  if (whole(key)) {
    const values = { ...value };
    Object.keys(holder).forEach((name) => delete holder[name]);
    return Object.assign(holder, values);
  }
  // Writing `a.b` must not hide the rest of an `a` that has only its first value.
  const [name, deeper] = toPath(key);
  const overInitial = holder === scopes.local || holder === scopes.message;
  if (overInitial && deeper !== undefined && !has(holder, [name]) && has(scopes.initial, [name])) {
    holder[name] = cloneDeep(scopes.initial[name]);
  }
  return value === undefined ? unset(holder, key) : set(holder, key, value);
}

function setvar(key, value, given) {
  const options = optionsOf(given);
  const { flags = 'n', index } = options;
  const holder = holderOf(options.scope ?? 'message', options);
  if (turn.dry && !(options.dryRun && turn.first)) return undefined;
  const judged = read(flags.endsWith('s') ? holder : cache, key);
  const exists = (index == null ? judged : opened(judged)?.[index]) !== undefined;
  if (flags !== 'n' && exists !== flags.startsWith('xx')) return undefined;

  const old = read(options.withMsg ? holder : cache, key);
  let stored = value;
  if (index != null) {
    stored = set(opened(old) ?? (Number.isInteger(Number(index)) ? [] : {}), [index], value);
    if (!isObject(old)) stored = stringify(stored);
  } else if (options.merge && Array.isArray(old) && Array.isArray(value)) {
    stored = [...old, ...value];
  } else if (options.merge && isObject(old) && isObject(value)) {
    stored = merged(cloneDeep(old), value);
  }
  // What cannot be kept fails here, on its own line.
  if (stringify(stored)?.length > turn.variablesLimit) {
    throw new Error(`the variables would be larger than ${turn.variablesLimit / 2 ** 20} MB`);
  }
  if (variableSchema) checkSchema(key, stored);
  const before = options.results === 'old' ? cloneDeep(old) : undefined;
  store(holder, key, stored);
  if (holder !== cache && Object.values(scopes).includes(holder)) {
    if (whole(key)) new Set([...Object.keys(cache), ...Object.keys(holder)]).forEach(refresh);
    else store(cache, key, cloneDeep(stored));
  }
  return { old: before, fullcache: cache, new: index == null ? stored : value }[
    options.results ?? 'new'
  ];
}

function incvar(key, amount = 1, given = {}) {
  const options = optionsOf(given);
  const { inscope = 'cache', outscope = options.scope, defaults = 0, min, max } = options;
  const old = getvar(key, { ...options, scope: inscope, defaults });
  const value = Math.min(Math.max(Number(old) + Number(amount), min ?? -Infinity), max ?? Infinity);
  if (Number.isNaN(value)) throw new Error(`${key} or what is added to it is not a number`);
  return setvar(key, value, { ...options, scope: outscope });
}

const decvar = (key, amount = 1, given = {}) => incvar(key, -amount, given);

// Change a copy of a variable, and write that.
function change(key, given, changed) {
  const options = optionsOf(given);
  const { scope, withMsg } = options;
  const own = scope && scope !== 'message' ? getvar(key, { scope }) : undefined;
  return setvar(key, changed(cloneDeep(own ?? getvar(key, { withMsg }))), options);
}

function delvar(key, index, given) {
  if (isObject(index)) return delvar(key, undefined, index);
  if (index === undefined || index === null) return setvar(key, undefined, given);
  return change(key, given, (value) => {
    if (typeof value === 'string') {
      return typeof index === 'number'
        ? [...value].toSpliced(index, 1).join('')
        : value.replace(index, '');
    }
    if (!Array.isArray(value)) return unset(value, [index]) && value;
    const at = typeof index === 'number' ? index : value.findIndex((item) => isEqual(item, index));
    return typeof index === 'number' || at >= 0 ? value.toSpliced(at, 1) : value;
  });
}

function insvar(key, item, index, given) {
  if (isObject(index)) return insvar(key, item, undefined, index);
  return change(key, given, (value) => {
    value ??= typeof index === 'string' ? {} : [];
    if (Array.isArray(value)) return value.toSpliced(index ?? value.length, 0, item);
    if (typeof value === 'string') return [...value].toSpliced(index ?? Infinity, 0, item).join('');
    if (!isObject(value)) throw new Error(`nothing can be inserted into ${key}`);
    return index == null ? Object.assign(value, item) : set(value, [index], item);
  });
}

api.jsonPatch = (document, operations) => ask('patch', document ?? {}, operations);

api.patchVariables = (key, operations, given) =>
  change(key, given, (value) => api.jsonPatch(value, operations));

api.setVariableSchema = (schema) => {
  variableSchema = schema.safeParse ? schema : library('zod').looseObject(schema);
};

Object.assign(api, { getvar, setvar, incvar, decvar, delvar, insvar });
for (const name of ['Local', 'Global', 'Message']) {
  const scope = name.toLowerCase();
  const fixed = (given) => ({ ...optionsOf(given), scope, outscope: scope });
  // An increment starts from the scope's own value, if it has one.
  const counted = (key, given) => ({
    inscope: has(scopes[scope], key) ? scope : 'cache',
    ...fixed(given),
  });
  const indexed = (index, given) =>
    isObject(index) ? [undefined, fixed(index)] : [index, fixed(given)];
  Object.assign(api, {
    [`get${name}Var`]: (key, given) => getvar(key, fixed(given)),
    [`set${name}Var`]: (key, value, given) => setvar(key, value, fixed(given)),
    [`inc${name}Var`]: (key, amount, given) => incvar(key, amount, counted(key, given)),
    [`dec${name}Var`]: (key, amount, given) => decvar(key, amount, counted(key, given)),
    [`del${name}Var`]: (key, index, given) => delvar(key, ...indexed(index, given)),
    [`insert${name}Var`]: (key, item, index, given) => insvar(key, item, ...indexed(index, given)),
  });
}
