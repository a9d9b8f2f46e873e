declare module 'node-gyp-build' {
  // oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the caller knows its addon
  function load<Addon>(packageRoot: string): Addon;
  export = load;
}
