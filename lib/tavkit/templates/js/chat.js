// The chat's history. Only the messages that are asked for cross into the sandbox.

// Ids within a slice of the messages of one role, or of all.
function messageIds(role, start, end) {
  const bound = (value) => Math.max(-1e9, Math.min(1e9, Math.trunc(value) || 0));
  return ask(
    'messageIds',
    role === 'any' ? '' : (role ?? ''),
    bound(start),
    end == null ? null : bound(end),
  );
}

const messageTexts = (role, start, end) => ask('messageTexts', messageIds(role, start, end));

api.getChatMessage = (index, role) => messageTexts(role, index, Number(index) + 1 || null)[0] ?? '';

// `(count, role?)` gives the first so many, or the last if negative; or `(start, end, role?)`.
api.getChatMessages = (first, second, third) => {
  if (typeof second === 'number') return messageTexts(third, first, second);
  return first < 0 ? messageTexts(second ?? third, first) : messageTexts(second ?? third, 0, first);
};

api.matchChatMessages = (patterns, { start = -2, end, role, and = false } = {}) => {
  const finds = (text) => (pattern) => text.search(pattern) >= 0;
  const all = [patterns].flat();
  return messageTexts(role, start, end).some((text) => all[and ? 'every' : 'some'](finds(text)));
};
