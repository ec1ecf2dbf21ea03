// Options whose default is an environment variable.

/**
 * The option or else the variable, after the name that an error should blame. The variable's case and spaces do not
 * count, digits make a number, and an empty one is unset, as all are in a browser.
 */
export function readSetting(option: string, value: unknown, variable: string): [source: string, value: unknown] {
  if (value !== undefined) return [option, value];
  const text = globalThis.process?.env?.[variable]?.trim().toLowerCase() || undefined;
  return [variable, text !== undefined && /^\d+$/.test(text) ? Number(text) : text];
}
