// The JavaScript half of js_context.py. JSON text is all that crosses to Python and back, since
// the binding cuts strings at NUL and refuses lone surrogates. The value of this file is the one
// function that Python calls.
(() => {
  const SLICE_MS = 100;
  let batch = null;

  const operations = {
    begin(name, items, shared) {
      batch = { work: globalThis[name], items, shared, next: 0 };
    },

    // The next few results of the batch, so that Python can tell slow progress from none.
    slice() {
      const { work, items, shared } = batch;
      const end = Date.now() + SLICE_MS;
      const results = [];
      do results.push(work(items[batch.next++], shared));
      while (batch.next < items.length && Date.now() < end);
      if (batch.next === items.length) batch = null;
      return results;
    },

    where: () => String(globalThis.where?.() ?? ''),
  };

  return (request) => {
    const [name, ...args] = JSON.parse(request);
    return JSON.stringify(operations[name](...args)) ?? 'null';
  };
})();
