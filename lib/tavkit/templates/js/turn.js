// The calls that open, run and end the templates of one prompt or message.

calls.begin = ({ constants, now, seed, ...limits }) => {
  Object.assign(turn, limits);
  Object.assign(api, constants);
  stopClock(now);
  seedDice(seed);
};

// Dry-run the preloaded texts, then bring back what earlier turns kept. A preloaded text that
// throws may only lack the entries that it is sent with, so that is no error.
calls.prepare = async (codes, kept) => {
  if (codes.length) {
    const { runType } = api;
    const before = kept.preloaded && parse(stringify(scopes));
    Object.assign(turn, { dry: true, first: !kept.preloaded });
    api.runType = 'preparation';
    for (const code of codes) await render(code).catch(() => {});
    api.runType = runType;
    turn.dry = false;
    if (before) Object.assign(scopes, before);
    Object.keys(cache).forEach(refresh);
  }
  __position = 0;
  restoreDefinitions(kept.definitions);
  restoreRegexes(kept.regexes);
  injections = kept.injections ?? [];
};

calls.render = render;

calls.kept = () => ({ definitions: keptDefinitions(), regexes: keptRegexes(), injections });

// For lint: the syntax error of each template with its position, and the names that exist.
calls.check = (codes, lines) => {
  turn.lines = lines;
  return codes.map((code) => {
    try {
      return void compile(code);
    } catch (error) {
      return [String(error), __position];
    }
  });
};

calls.names = () => [
  ...['print', ...Object.getOwnPropertyNames(api), ...Object.getOwnPropertyNames(globalThis)],
  ...Object.entries({ TavernHelper, Mvu }).flatMap(([name, object]) =>
    Object.keys(object).map((key) => `${name}.${key}`),
  ),
];
