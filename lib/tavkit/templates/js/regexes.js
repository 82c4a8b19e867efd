// `activateRegex`. A regex works at one or more stages: the prompt, a new message, its display.
let regexes = [];

function regexOf(pattern) {
  if (pattern instanceof RegExp) return pattern;
  const [, source, flags] = /^\/(.+)\/([dgimsuvy]*)$/s.exec(pattern) ?? [, pattern, ''];
  return new RegExp(source, flags);
}

addKeeper('activateRegex', (home, pattern, replacement, given = {}) => {
  if (turn.dry) return;
  const { generate = false, message = false, html = false, sticky = 0, uuid = '' } = given;
  const { basic = !generate && !message, before = !html, order = 100, minDepth, maxDepth } = given;
  const { user = true, assistant = true, worldinfo = false } = given;
  const regex = regexOf(pattern);
  const stages = {
    prompt: basic || generate,
    message: message && before,
    display: message && html,
  };
  const options = { stages, generate, user, assistant, worldinfo, minDepth, maxDepth, order };
  const id = String(uuid || `${regex} ${replacement} ${stringify(stages)}`);
  const turns = lasting(Math.min(sticky, 1e9) - 1);
  const old = regexes.find((one) => one.id === id);
  const made = { id, turns, options, regex, replacement, home, position: __position };
  // One that is only renewed does not run a second time.
  const renewed = old && `${old.regex} ${old.replacement}` === `${regex} ${replacement}`;
  regexes = [...regexes.filter((one) => one !== old), { ...made, done: renewed ? old.done : [] }];
});

const due = (stage) =>
  regexes.filter((one) => one.options.stages[stage] && !one.done.includes(stage));

// A passage has a `role`, a `depth` if it is a message of the chat, and `lore` if it is that.
function reaches(options, { role, depth, lore }) {
  if (depth === undefined)
    return options.generate ? (options[role] ?? true) : lore && options.worldinfo;
  const outside = depth < (options.minDepth ?? 0) || depth > (options.maxDepth ?? Infinity);
  return !outside && (options[role] ?? options.generate);
}

calls.hasRegexes = (stage) => due(stage).length > 0;

calls.rewrite = (texts, passages, stage) => {
  for (const one of due(stage).sort((a, b) => a.options.order - b.options.order)) {
    const { regex, replacement, options } = one;
    const by =
      typeof replacement === 'function'
        ? replacement.bind(api)
        : String(replacement ?? '').replace(/\{\{match\}\}|\$0(?!\d)/gi, '$$&');
    __position = one.position ?? 0;
    one.done.push(stage);
    texts = texts.map((text, at) =>
      reaches(options, passages[at]) ? text.replace(regex, by) : text,
    );
  }
  return texts;
};

function restoreRegexes(saved = []) {
  regexes = saved.map(({ pair, ...rest }) => {
    const [{ value, home }] = unpacked(pair);
    return { ...rest, regex: value[0], replacement: value[1], home, done: [] };
  });
}

const keptRegexes = () =>
  regexes.map(({ id, turns, options, regex, replacement, home }) => ({
    ...{ id, turns, options },
    pair: packed([['', [regex, replacement], home]]),
  }));
