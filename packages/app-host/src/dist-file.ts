const RUNNING_FROM_SOURCE = import.meta.url.endsWith('.ts');

/** Where a built file of the `pawl` package lies, such as the script of an app's process. */
export function distFile(name: string): URL {
  return new URL(RUNNING_FROM_SOURCE ? `../../../dist/${name}` : name, import.meta.url);
}
