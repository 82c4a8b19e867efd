// The JavaScript half of js_child.py, which applies it to the programs. The result is the one
// function that Python calls: with a request to start a call, and without to get its outcome.
((programs) => {
  const { parse, stringify } = JSON; // Users' code may replace these.
  const Compile = Function;
  const { ask, bundle } = globalThis;
  for (const name of ['ask', 'bundle', 'Atomics', 'SharedArrayBuffer']) delete globalThis[name];
  Object.defineProperty(globalThis, '__position', { value: 0, writable: true });

  const host = (...args) => parse(ask(stringify(args)));

  const libraries = new Map();
  function library(name) {
    if (!libraries.has(name)) {
      const source = bundle(name);
      if (!source) throw new Error(`tavkit was installed without ${name}.js. Install it again`);
      const module = { exports: {} };
      libraries.set(name, undefined); // As it loads, lodash looks for an older `_`.
      new Compile('module', 'exports', source)(module, module.exports);
      libraries.set(name, module.exports);
    }
    return libraries.get(name);
  }

  function describe(error) {
    try {
      // With no memory left even for an error, the engine throws null.
      return error === null ? 'InternalError: out of memory' : String(error).slice(0, 500);
    } catch {
      return 'an error that cannot be shown';
    }
  }

  const calls = {};
  let outcome = '';
  let loaded = false;

  async function start([name, ...args]) {
    outcome = '';
    try {
      if (!loaded) programs(calls, host, library);
      loaded = true;
      outcome = `done ${stringify(await calls[name](...args)) ?? 'null'}`;
    } catch (error) {
      outcome = `failed ${stringify(describe(error))}`;
    }
  }

  return (request) => (request ? void start(parse(request)) : outcome);
})
