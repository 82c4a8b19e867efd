// Lorebooks, the card and the preset.
const titles = new Map();

const isName = (value) => ['string', 'number'].includes(typeof value) || value instanceof RegExp;

// The row whose name is `wanted`, else the first that matches it as a regex.
function named(rows, wanted, namesOf) {
  const exact = rows.find((row) => namesOf(row).some((name) => String(name) === String(wanted)));
  if (exact || typeof wanted === 'number' || wanted === '') return exact;
  try {
    const regex = new RegExp(wanted);
    return rows.find((row) => String(namesOf(row)[0]).search(regex) >= 0);
  } catch {
    return undefined;
  }
}

function titlesOf(book) {
  if (!titles.has(book)) {
    const rows = ask('titles', book).map(([slot, uid, title]) => ({ book, slot, uid, title }));
    const names = rows.flatMap((row) => [row.title, row.uid].map((name) => [String(name), row]));
    titles.set(book, { rows, exact: new Map(names.reverse()) });
  }
  return titles.get(book);
}

// Arguments are `[book,] title, last`. Without a book: the current entry's, the card's, any other.
function lookUp(context, args) {
  const [book, title, last] = isName(args[1]) ? args : [null, ...args];
  const all = (turn.books ??= ask('books').map(([, name]) => name));
  const order = book ? [String(book)] : [context?.world_info?.world, api.charLoreBook, ...all];
  const books = isName(title) ? [...new Set(order)].filter((name) => all.includes(name)) : [];
  const holder = books.find((name) => titlesOf(name).exact.has(String(title)));
  const row = holder
    ? titlesOf(holder).exact.get(String(title))
    : named(
        books.flatMap((name) => titlesOf(name).rows),
        title,
        (one) => [one.title],
      );
  return [row ? ask('entries', row.book, row.slot)[0] : null, last];
}

api.getwi = api.getWorldInfo = async function (...args) {
  const [entry, data] = lookUp(this, args);
  if (!entry) return '';
  const source = { text: entry.data.content, label: entry.label, line: entry.line };
  return renderText(this, source, { world_info: entry.data, ...data });
};

function queue({ data, slot }, force) {
  if (!turn.dry) ask('activate', data.world, slot, Boolean(force));
  return data;
}

api.activewi = api.activateWorldInfo = async function (...args) {
  const [entry, force] = lookUp(this, args);
  return entry && queue(entry, force);
};

const entriesOf = (book) => ask('entries', String(book), null);

function enabledEntries(character = true, global = true, persona = true, extra = true) {
  const wanted = { character: character || extra, global, persona, chat: true };
  return ask('books').flatMap(([scope, name]) => (wanted[scope] ? entriesOf(name) : []));
}

// Each of `constant`, `disabled` and `vectorized` is a filter when it is true or false.
api.selectActivatedEntries = (entries, keywords, condition = {}) => {
  const { constant, disabled, vectorized } = isObject(condition) ? condition : {};
  const filters = Object.entries({ constant, disable: disabled, vectorized });
  const allowed = entries.filter((entry) =>
    filters.every(([field, wanted]) => wanted == null || Boolean(entry[field]) === wanted),
  );
  return ask('select', allowed, [keywords ?? []].flat().join('\n')).map((at) => allowed[at]);
};

api.getWorldInfoData = async (book) => entriesOf(book || api.charLoreBook).map(({ data }) => data);

api.getEnabledWorldInfoEntries = async (...args) => enabledEntries(...args).map(({ data }) => data);

api.getWorldInfoActivatedData = async (book, keywords, condition) =>
  api.selectActivatedEntries(await api.getWorldInfoData(book), keywords, condition);

api.activateWorldInfoByKeywords = async (keywords, condition = {}) => {
  const entries = enabledEntries();
  const all = entries.map(({ data }) => data);
  const chosen = new Set(
    api.selectActivatedEntries(all, keywords, { disabled: false, ...condition }),
  );
  return entries.filter(({ data }) => chosen.has(data)).map((one) => queue(one, condition.force));
};

// A scene has one character, whose id is 0.
async function getCharData(name) {
  const data = ask('card');
  const isOurs = name == null || named([data], name, () => [data.name, 0]);
  return isOurs ? { ...data, data } : null;
}

async function getchar(name, template, data) {
  const card = await getCharData(name);
  if (!card) return '';
  const { system_prompt, personality, description, scenario, mes_example } = card;
  const parts = [
    system_prompt,
    `name: ${card.name}`,
    personality,
    description,
    scenario,
    mes_example,
  ];
  const text = template ?? `<${card.name}>\n${parts.filter(Boolean).join('\n')}\n</${card.name}>`;
  const fields = { ...card.data, first_message: card.first_mes, message_example: mes_example };
  return renderText(this, { text, label: "the card's definition" }, { ...fields, ...data });
}

async function getpreset(name, data) {
  const prompt = named(ask('prompts'), name, (one) => [one.name, one.identifier]);
  if (!prompt) return '';
  return renderText(this, { text: prompt.content ?? '', label: `preset:${prompt.name}` }, data);
}

Object.assign(api, { getchar, getchr: getchar, getChara: getchar });
Object.assign(api, { getCharData, getCharaData: getCharData });
Object.assign(api, { getpreset, getprp: getpreset, getPresetPrompt: getpreset });
