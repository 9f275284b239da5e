export const INSPECTOR_PATH = '/inspector/';
export const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

/** Where to open the inspector of the node at `url`. Null if the node does not listen on loopback. */
export function inspectorLink(url: string): string | null {
  const link = new URL(INSPECTOR_PATH, url);
  if (link.hostname === '0.0.0.0') link.hostname = '127.0.0.1';
  if (link.hostname === '[::]') link.hostname = '[::1]';
  return LOOPBACK_HOST.test(link.host) ? link.href : null;
}
