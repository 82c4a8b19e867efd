// The rules for variables, which the page and its frames both keep.
// A scope's key is the compact JSON of [type, id], as in dsh-liketavern's backups.
"use strict";

const tavVariables = (() => {
  const LIMIT = 1024 * 1024;
  const DEEPEST = 128;
  const TYPES = ["chat", "character", "preset", "global", "message", "script", "extension"];
  const FORBIDDEN = ["__proto__", "constructor", "prototype"];

  const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
  const key = (type, id = "") => JSON.stringify([type, String(id)]);
  const size = (scopes) => new Blob([JSON.stringify(scopes)]).size;

  function isKey(text) {
    try {
      const [type, id] = JSON.parse(text);
      return TYPES.includes(type) && key(type, id) === text;
    } catch {
      return false;
    }
  }

  function checkNames(value, depth) {
    if (value === null || typeof value !== "object") return;
    if (depth > DEEPEST) throw new Error(`variables are nested more than ${DEEPEST} levels deep`);
    for (const [name, item] of Object.entries(value)) {
      if (FORBIDDEN.includes(name)) throw new Error(`a variable cannot be named ${name}`);
      checkNames(item, depth + 1);
    }
  }

  /** A copy of the scopes as plain JSON, or an error that says which rule they break. */
  function checked(scopes) {
    if (!isObject(scopes)) throw new Error("the scopes must be an object");
    const copy = JSON.parse(JSON.stringify(scopes));
    if (size(copy) > LIMIT) throw new Error("variables are limited to 1 MiB");
    for (const [name, values] of Object.entries(copy)) {
      if (!isKey(name)) throw new Error(`${name.slice(0, 60)} is not a scope`);
      if (!isObject(values)) throw new Error("the variables of a scope must be an object");
      checkNames(values, 1);
    }
    return copy;
  }

  return { LIMIT, MESSAGE: key("message", "current"), isObject, key, size, checked };
})();
