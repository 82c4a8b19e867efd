// The little of Tavern Helper and of MVU's own global that templates call.

function helperOptions({ type = 'chat', message_id: id } = {}) {
  const withMsg = type === 'message' && Number.isInteger(id) ? { id } : undefined;
  return { scope: { chat: 'local', message: 'message', global: 'global' }[type] ?? type, withMsg };
}

const getVariables = (where) => getvar(null, { ...helperOptions(where), clone: true });

function replaceVariables(values, where) {
  setvar(null, values, helperOptions(where));
  return getVariables(where);
}

const TavernHelper = {
  getLastMessageId: () => api.lastMessageId,
  getVariables,
  getAllVariables: () => cloneDeep(cache),
  replaceVariables,
  insertOrAssignVariables: (values, where) =>
    replaceVariables(merged(getVariables(where), values), where),
  insertVariables: (values, where) =>
    replaceVariables(merged(cloneDeep(values), getVariables(where)), where),
};

const Mvu = {
  getMvuData: (where = { type: 'message' }) => getVariables(where),
  getMvuVariable(data, path, { default_value: fallback, category = 'stat' } = {}) {
    const value = get(data[`${category}_data`], path, fallback);
    const isPair = Array.isArray(value) && value.length === 2 && typeof value[1] === 'string';
    return isPair ? value[0] : value;
  },
};

Object.assign(globalThis, { TavernHelper, Mvu });
Object.assign(api, { TavernHelper, Mvu });
