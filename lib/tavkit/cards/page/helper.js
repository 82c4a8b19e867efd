// What covers call in Tavern Helper and MVU, for a chat whose only message is the greeting.
// A frame reads its own copy of the variables, so that calls return at once, and posts each write.

const { MESSAGE, isObject, key, checked } = tavVariables;
const listeners = new Map();
const UPDATED = "mag_variable_update_ended";
let scopes = start.scopes;

function scopeOf({ type = "chat", script_id, extension_id } = {}) {
  if (type === "message") return MESSAGE;
  return key(type, { script: script_id ?? "current", extension: extension_id }[type] ?? "");
}

function getVariables(option) {
  return structuredClone(scopes[scopeOf(option)] ?? {});
}

function replaceVariables(values, option) {
  const scope = scopeOf(option);
  scopes = checked({ ...scopes, [scope]: values });
  post("write", { scope, values: scopes[scope] });
  return getVariables(option);
}

/** Objects are merged to any depth. Anything else in `over`, arrays too, replaces. */
function merged(under, over) {
  if (!isObject(under) || !isObject(over)) return over;
  const pairs = Object.entries(over).map(([name, value]) => [name, merged(under[name], value)]);
  return { ...under, ...Object.fromEntries(pairs) };
}

function updateVariablesWith(update, option) {
  const result = update(getVariables(option));
  const save = (values) => replaceVariables(values, option);
  return result instanceof Promise ? result.then(save) : save(result);
}

const steps = (path) => String(path).match(/[^.[\]'"]+/g) ?? [];
const valueAt = (root, names) => names.reduce((value, name) => value?.[name], root);

function deleteVariable(path, option) {
  const [values, names] = [getVariables(option), steps(path)];
  const holder = valueAt(values, names.slice(0, -1));
  const isThere = Object.hasOwn(holder ?? {}, names.at(-1));
  if (isThere) delete holder[names.at(-1)];
  return { variables: replaceVariables(values, option), delete_occurred: isThere };
}

function getAllVariables() {
  const types = ["global", "character", "chat", "message"];
  return Object.assign({}, ...types.map((type) => getVariables({ type })));
}

function getChatMessages() {
  const message = start.messages[start.shown];
  const swipes = { swipe_id: start.shown, swipes: [...start.messages] };
  const data = getVariables({ type: "message" });
  return [{ message_id: 0, name: start.char, role: "assistant", message, data, ...swipes }];
}

function swipeTo({ swipe_id } = {}) {
  if (swipe_id !== undefined) post("swipe", { index: Number(swipe_id) });
}

function eventOn(name, listener) {
  listeners.set(name, (listeners.get(name) ?? new Set()).add(listener));
  return { stop: () => listeners.get(name).delete(listener) };
}

async function eventEmit(name, ...values) {
  for (const listener of [...(listeners.get(name) ?? [])]) await listener(...values);
}

const TavernHelper = {
  getVariables,
  getAllVariables,
  replaceVariables,
  updateVariablesWith,
  deleteVariable,
  insertVariables: (values, option) => updateVariablesWith((old) => merged(values, old), option),
  insertOrAssignVariables: (values, option) => updateVariablesWith((old) => merged(old, values), option),
  getChatMessages,
  setChatMessages: async (messages) => messages.forEach(swipeTo),
  setChatMessage: async (_fields, _id, options) => swipeTo(options),
  getCurrentMessageId: () => 0,
  getLastMessageId: () => 0,
  substitudeMacros: (text) => text.replace(/\{\{(char|user)\}\}/gi, (_, who) => start[who.toLowerCase()]),
  // There is no chat to send to, so the command is shown.
  triggerSlash: async (command) => alert(command),
  eventOn,
  eventEmit,
  errorCatched: (work) => work,
  waitGlobalInitialized: async () => {},
};

const Mvu = {
  events: { VARIABLE_INITIALIZED: "mag_variable_initialized", VARIABLE_UPDATE_ENDED: UPDATED },
  getMvuData: getVariables,
  replaceMvuData: async (values, option) => void replaceVariables(values, option),
  getMvuVariable(data, path, { category = "stat", default_value } = {}) {
    const value = valueAt(data[`${category}_data`], steps(path)) ?? default_value;
    const isDescribed = Array.isArray(value) && value.length === 2 && typeof value[1] === "string";
    return isDescribed ? value[0] : value;
  },
};

const toastr = Object.fromEntries(["info", "success", "warning", "error"].map((kind) => [kind, alert]));
Object.assign(window, TavernHelper, { TavernHelper, Mvu, toastr, tavern_events: {} });

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.action !== "changed") return;
  const before = getVariables({ type: "message" });
  scopes = { ...scopes, ...data.scopes };
  if (MESSAGE in data.scopes) eventEmit(UPDATED, getVariables({ type: "message" }), before);
});
