// Running a template. These files share one scope, which templates cannot see; what templates
// can see is `api`, the prototype of each one's context.
const api = {};
const { cloneDeep, get, has, isEqual, mergeWith, set, toPath, unset } = library('objects');
const { parse, stringify } = JSON;
const evaluate = eval; // By another name, it runs code in the global scope.
const DEEPEST = 32;

// What `begin` is told, and `dry`, which is true while entries are preloaded.
const turn = { dry: false };

function ask(...question) {
  const { value, error } = host(...question);
  if (error) throw new Error(error);
  return value;
}

const isObject = (value) => typeof value === 'object' && value !== null;

// Objects merge at every level, and a list replaces a list.
const merged = (base, over) =>
  mergeWith(base, over, (_, value) => (Array.isArray(value) ? value : undefined));

// `<%=` escapes only what is displayed.
function escaped(value) {
  if (api.runType !== 'render' || value === undefined || value === null) return value;
  return String(value).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

// A function from an earlier turn has no template of its own, so it prints to the one at work.
api.print = (...values) => values.forEach((value) => turn.append?.(value));

// Move the position to the line that an error's stack gives, if that is further on.
function blame(error, number, frame) {
  const line = Number(frame.exec(isObject(error) ? error.stack : '')?.[1] ?? 0);
  if (Math.floor(__position / turn.lines) === number) {
    __position = Math.max(__position, number * turn.lines + line);
  }
  return error;
}

function compile({ number, source }) {
  __position = number * turn.lines + 1;
  try {
    return evaluate(source);
  } catch (error) {
    throw blame(error, number, /<input>:(\d+)/);
  }
}

async function render(code, data = {}, depth = 0) {
  if (depth > DEEPEST) throw new Error(`templates include each other more than ${DEEPEST} deep`);
  let output = '';
  const append = (value) => {
    if (value !== undefined && value !== null) output += value;
    if (output.length > turn.outputLimit) {
      throw new Error(`a template prints more than ${turn.outputLimit / 2 ** 20} MB`);
    }
  };
  const context = Object.assign(Object.create(api), data, { __depth: depth });
  context.print = (...values) => values.forEach(append);
  context.locals = context;
  const template = compile(code);
  const outer = turn.append;
  turn.append = append;
  try {
    await template.call(context, context, append, escaped);
  } catch (error) {
    throw blame(error, code.number, new RegExp(`__template${code.number} \\(<input>:(\\d+)`));
  } finally {
    turn.append = outer;
  }
  return output;
}

// Run a text from within a template: its macros in Python, then its tags here.
async function renderText(outer, { text, label, line = 1 }, data) {
  const position = __position;
  const usesVariables = !turn.dry && /\{\{(?:\s*[.$]|[^}]*var)/i.test(text);
  const inner = ask('compile', String(text), label, line, usesVariables ? calls.changes() : null);
  calls.receive(inner.changes);
  if (!inner.code) return inner.text;
  const output = await render(inner.code, { ...outer, ...data }, (outer?.__depth ?? 0) + 1);
  __position = position;
  return output;
}

api.evalTemplate = function (text, data) {
  return renderText(this, { text, label: 'the text given to evalTemplate' }, data);
};

api.parseJSON = (text) => ask('parse', String(text));
