/** Each of an app's processes leads a group of its own, where the system has groups. */
export const HAS_GROUPS = process.platform !== 'win32';

// An app, or a library that it uses, may replace this.
const kill = process.kill.bind(process);

/** Ends one of an app's processes, together with the programs that the app has started in it. */
export function endGroup(pid: number): void {
  try {
    kill(HAS_GROUPS ? -pid : pid, 'SIGKILL');
  } catch {
    // All of them have ended already.
  }
}
