// A card's script that calls `registerMvuSchema`. It is a module for a browser, so its imports
// become plain declarations, and the page's events never come.
let mvuSchema = null;

const IDLE = ['eventOn', 'eventOnce', 'eventMakeFirst', 'eventMakeLast', 'waitGlobalInitialized'];
const IMPORT = /(?<=^|[;\n}])\s*import\s*([\w$\s,{}*]*?)\s*(?:from\s*)?(['"])([^'"\n]*)\2/g;
const EXPORT =
  /(?<=^|[;\n}])([ \t]*)export\s*(?:default\b|\{[^}]*\}|(?=const|let|var|function|class|async))/g;

function asDeclarations(statement, names, _, address) {
  const from = `__import(${stringify(address)})`;
  const parts = names.replace(/\s+/g, ' ').match(/\{[^}]*\}|\* ?as [\w$]+|[\w$]+/g) ?? [];
  const targets = parts.map((part) => part.replace(/^\* ?as /, '').replaceAll(' as ', ': '));
  const lineEnds = statement.replace(/[^\n]/g, '');
  return targets.map((target) => `const ${target} = ${from};`).join('') + lineEnds;
}

// Gives why there is no schema, or nothing.
calls.registerSchema = async ({ number, source }) => {
  const started = [];
  const registerMvuSchema = (schema) => void (mvuSchema = schema);
  const whenReady = (work) => void (typeof work === 'function' && started.push(work));
  const page = {
    registerMvuSchema,
    $: whenReady,
    jQuery: whenReady,
    errorCatched: (work) => work,
    ...Object.fromEntries(IDLE.map((name) => [name, nothing])),
    Mvu: { ...Mvu, events: {} },
    __import(address) {
      const name = /\b(zod|lodash|yaml)\b/.exec(address)?.[1];
      return name ? library(name) : { registerMvuSchema, klona: cloneDeep };
    },
  };
  const body = source.replace(IMPORT, asDeclarations).replace(EXPORT, '$1');
  let fault = 'it did not call registerMvuSchema';
  const attempt = (work) => (async () => work())().catch((error) => (fault = String(error)));
  await attempt(() =>
    compile({ number, source: `(async function (p) { with (p) {${body}\n}})` })(page),
  );
  for (const work of started) if (!mvuSchema) await attempt(work);
  turn.schemaPosition = __position;
  return mvuSchema ? null : fault;
};

// The data as the schema has them, or why it refuses them.
calls.parseData = (data) => {
  __position = turn.schemaPosition;
  try {
    const result = (mvuSchema.safeParse ? mvuSchema : mvuSchema()).safeParse(data);
    if (!result.success) {
      const [{ path, message }] = result.error.issues;
      return `the card's schema refuses ${path.join('.')}: ${message}`;
    }
    // Names at the root that the schema does not know are kept.
    return mvuSchema.shape ? { ...data, ...result.data } : result.data;
  } catch (error) {
    return `the card's schema failed: ${error}`;
  }
};
