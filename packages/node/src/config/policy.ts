import { readFileSync } from 'node:fs';
import { rootMessage } from '@pawl/journal';
import { ConfigError, parsePolicy, printable, type Policy } from '@pawl/protocol';
import { isHttpUrl } from './values';

/** Gives the policy that a config names by this absolute path. A simulator passes one that reads no file. */
export type ReadPolicy = (file: string) => Policy;

/** For a command that needs no policy, and may run before the file exists. */
export const ignorePolicy: ReadPolicy = () => ({ logs: [], witnesses: [], quorum: null });

export const readPolicyFile: ReadPolicy = (file) => {
  try {
    const text = readFileSync(file, 'utf8');
    return requireAskable(parsePolicy(text), text);
  } catch (error) {
    throw new ConfigError(`${file}: ${error instanceof Error ? error.message : rootMessage(error)}`);
  }
};

/** A policy that only verifies needs no URLs, and may need no witness. A node's policy needs both. */
function requireAskable(policy: Policy, text: string): Policy {
  const lines = text.split('\n').map((line) => line.trim().split(/[ \t]+/));
  const fault = (keyword: string, name: string, problem: string): Error => {
    const number = lines.findIndex(([first, second]) => first === keyword && second === name) + 1;
    return new Error(`line ${number} of the policy: ${printable(problem)}`);
  };
  for (const { name, url, supported } of policy.witnesses) {
    if (!supported || (url !== null && isPrefix(url))) continue;
    const example = 'such as https://witness.example/witness, with no credentials or query';
    throw fault('witness', name, `the witness ${name} needs an http or https URL after its key, ${example}`);
  }
  if (policy.quorum === null)
    throw fault(
      'quorum',
      'none',
      'a chain needs a quorum of at least one witness; to ask none, leave "witnesses" out',
    );
  return policy;
}

function isPrefix(url: string): boolean {
  if (!isHttpUrl(url) || /[?#]/.test(url)) return false;
  const { username, password } = new URL(url);
  return username === '' && password === '';
}
