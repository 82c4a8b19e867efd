// Stands in for the template programs: it runs the source that it is given.
calls.run = (source) => {
  __position = 3;
  return new (async () => {}).constructor('host', source)(host);
};
