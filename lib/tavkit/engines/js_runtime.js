// What every context starts with. JSON text is all that crosses to Python and back, since the
// binding cuts strings at NUL and refuses lone surrogates. The value of this file is the one
// function that Python calls.
(() => {
  const { parse, stringify } = JSON; // Users' code may replace these, and the clock.
  const { now } = Date;
  const SLICE_MS = 100;
  let batch = null;
  const calls = []; // The events of each call under way, innermost last.
  const questions = [];

  globalThis.host = (...args) =>
    new Promise((resolve) => calls.at(-1).push(['ask', questions.push(resolve) - 1, args]));

  const describe = (error) => {
    try {
      return String(error);
    } catch {
      return 'an error that cannot be shown';
    }
  };

  const operations = {
    begin(name, items, shared) {
      batch = { work: globalThis[name], items, shared, next: 0 };
    },

    // The next few results of the batch, so that Python can tell slow progress from none.
    slice() {
      const { work, items, shared } = batch;
      const end = now() + SLICE_MS;
      const results = [];
      do results.push(work(items[batch.next++], shared));
      while (batch.next < items.length && now() < end);
      if (batch.next === items.length) batch = null;
      return results;
    },

    start(name, args) {
      const events = [];
      calls.push(events);
      (async () => globalThis[name](...args))().then(
        (value) => events.push(['done', value]),
        (error) => events.push(['failed', describe(error)]),
      );
    },

    answer: (id, value) => questions[id](value),

    event() {
      const event = calls.at(-1).shift();
      if (event?.[0] !== 'ask') calls.pop();
      return event;
    },

    where: () => describe(globalThis.where?.() ?? ''),
  };

  return (request) => {
    const [name, ...args] = parse(request);
    return stringify(operations[name](...args)) ?? 'null';
  };
})();
