// `injectPrompt`. `turns` counts the prompts, after the current one, that an injection is in.
let injections = [];
const outlets = new Map(); // A placeholder's name: its key and its replacements.

// What is made outside a prompt is for the next one.
const lasting = (turns) =>
  Math.max(0, Math.floor(turns) || 0) + (api.runType === 'generate' ? 0 : 1);

api.injectPrompt = (key, text, order = 100, sticky = 0, uid = '') => {
  if (turn.dry) return;
  const made = { key: String(key), text: String(text), order, uid: String(uid) };
  const same = (one) =>
    one.key === made.key && one.uid === made.uid && (made.uid || one.text === made.text);
  const at = injections.findIndex(same);
  injections[at < 0 ? injections.length : at] = { ...made, turns: lasting(Math.min(sticky, 1e9)) };
};

function injected(key, replacements = []) {
  const chosen = injections.filter((one) => one.key === key).sort((a, b) => a.order - b.order);
  const joined = chosen.map((one) => one.text).join('\n');
  return replacements.reduce((text, { search, replace }) => text.replace(search, replace), joined);
}

api.hasPromptsInjected = (key) => injections.some((one) => one.key === String(key));

// In a prompt the answer waits for all templates, so a preset can read what later entries inject.
api.getPromptsInjected = (key, replacements = []) => {
  if (api.runType !== 'generate') return injected(String(key), replacements);
  const name = replacements.length || /[{}\n]/.test(key) ? `#${outlets.size}` : String(key);
  outlets.set(name, [String(key), replacements]);
  return `{{outletPromptsInjected:${name}}}`;
};

calls.fillOutlets = (texts) =>
  texts.map((text) =>
    text.replace(/\{\{outletPromptsInjected:([^{}\n]*)\}\}/g, (_, name) =>
      injected(...(outlets.get(name) ?? [name])),
    ),
  );
