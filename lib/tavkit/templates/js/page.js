// The globals that templates expect of a page: libraries, a console, a clock and dice.

const LIBRARIES = { _: 'lodash', z: 'zod', faker: 'faker', YAML: 'yaml' };
for (const [name, bundle] of Object.entries(LIBRARIES)) {
  Object.defineProperty(globalThis, name, {
    configurable: true,
    get: () => library(bundle),
    set: (value) => Object.defineProperty(globalThis, name, { value, writable: true }),
  });
  // For `this._` in a defined function.
  Object.defineProperty(api, name, {
    get: () => library(bundle),
    set(value) {
      Object.defineProperty(this, name, { value, writable: true, enumerable: true });
    },
  });
}

const nothing = () => {};
const silent = () => new Proxy({}, { get: (own, name) => own[name] ?? nothing });

Object.assign(globalThis, {
  window: globalThis,
  self: globalThis,
  console: silent(),
  toastr: silent(),
  structuredClone: cloneDeep,
  performance: { now: () => 0 },
});

// The engine knows no locales. Sums of money are the usual reason to ask, so digits are grouped.
Number.prototype.toLocaleString = function (_locale, options = {}) {
  const { minimumFractionDigits: least = 0, maximumFractionDigits: most = 3 } = options;
  const [whole, fraction = ''] = this.toFixed(Math.max(least, most)).split('.');
  const grouped = options.useGrouping === false ? whole : whole.replace(/\B(?=(\d{3})+$)/g, ',');
  const decimals = fraction.replace(/0+$/, '').padEnd(least, '0');
  return decimals && Number.isFinite(+this) ? `${grouped}.${decimals}` : grouped;
};

function stopClock(now) {
  const fixed = new Proxy(Date, {
    construct: (real, args, target) => Reflect.construct(real, args.length ? args : [now], target),
    apply: (real) => new real(now).toString(),
  });
  Date.now = () => now;
  Date.prototype.constructor = fixed;
  globalThis.Date = fixed;
}

// A counter through MurmurHash3's last step. lodash and Faker draw on it too.
function seedDice(seed) {
  Math.random = () => {
    let bits = (seed = (seed + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}
