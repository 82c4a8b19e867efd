// The matching half of regexes.py. A regex arrives as [source, flags, label].
let running = '';
const compiled = new Map();
const CACHED_REGEXES = 20000;

function where() {
  return running;
}

// The RegExp, or the message of its syntax error.
function compile([source, flags, label]) {
  running = label;
  const key = `${flags}/${source}`;
  if (!compiled.has(key)) {
    if (compiled.size >= CACHED_REGEXES) compiled.clear();
    try {
      compiled.set(key, new RegExp(source, flags));
    } catch (error) {
      compiled.set(key, error.message);
    }
  }
  return compiled.get(key);
}

function ready(shared, index) {
  const regex = ((shared.ready ??= [])[index] ??= compile(shared.regexes[index]));
  if (typeof regex === 'string') return null;
  running = shared.regexes[index][2];
  regex.lastIndex = 0;
  return regex;
}

function error(regex) {
  const made = compile(regex);
  return typeof made === 'string' ? made : null;
}

function search([regexIndex, textIndex], shared) {
  const found = ready(shared, regexIndex)?.exec(shared.texts[textIndex]);
  return found && [found.index, found[0]];
}

function matching(index, shared) {
  const regex = ready(shared, index);
  if (!regex) return null;
  const found = [];
  shared.texts.forEach((text, at) => {
    regex.lastIndex = 0;
    if (regex.test(text)) found.push(at);
  });
  return found;
}

// Splits the text at the matches of the first regex in a chain that has any.
function firstSplit([text, chain], shared) {
  for (let step = 0; step < chain.length; step++) {
    const regex = ready(shared, chain[step]);
    const first = regex?.exec(text);
    if (!first) continue;
    regex.lastIndex = first.index;
    const gaps = [];
    const matches = [];
    let end = 0;
    for (const found of regex.global ? text.matchAll(regex) : [first]) {
      gaps.push(text.slice(end, found.index));
      matches.push([found, found.groups, found.index]);
      end = found.index + found[0].length;
    }
    return [step, [...gaps, text.slice(end)], matches];
  }
  return null;
}
