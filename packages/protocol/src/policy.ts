// https://c2sp.org/tlog-policy: which logs a verifier knows, and which witnesses must have cosigned a checkpoint.
import { cosignatureBy } from './cosignature';
import { toHex } from './encoding';
import { PawlError, VerificationError } from './errors';
import { parseUnsupportedKey, parseVerifierKey, parseWitnessKey, type Verifier } from './keys';
import { MAX_SIGNATURES } from './note';
import { printable } from './printable';

/** A note must have room for the log's own signature too. */
const MAX_WITNESSES = MAX_SIGNATURES - 1;
const MAX_GROUPS = 100;

export interface PolicyLog {
  readonly key: Verifier;
  readonly url: string | null;
  /** False for a key that is not Ed25519. Such a key accepts no signature. */
  readonly supported: boolean;
}

export interface PolicyWitness extends PolicyLog {
  /** The name in the policy file, which may differ from the name in the key. */
  readonly name: string;
}

export interface PolicyGroup {
  readonly name: string;
  readonly threshold: number;
  readonly members: readonly Quorum[];
}

export type Quorum = PolicyWitness | PolicyGroup;

export interface Policy {
  readonly logs: readonly PolicyLog[];
  readonly witnesses: readonly PolicyWitness[];
  /** Null for `quorum none`. */
  readonly quorum: Quorum | null;
}

/** What the lines so far have said. */
interface Draft {
  readonly logs: PolicyLog[];
  readonly witnesses: PolicyWitness[];
  readonly named: Map<string, Quorum>;
  readonly grouped: Set<string>;
  quorum?: Quorum | null;
}

/** Throws a `PawlError` with the code `invalid`, which names the line. */
export function parsePolicy(text: string): Policy {
  const draft: Draft = { logs: [], witnesses: [], named: new Map(), grouped: new Set() };
  const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/);
  for (const [i, line] of lines.entries()) {
    try {
      readLine(draft, line);
    } catch (cause) {
      if (!(cause instanceof PawlError)) throw cause;
      throw new PawlError('invalid', `line ${i + 1} of the policy: ${printable(cause.detail)}`, { cause });
    }
  }
  const { logs, witnesses, quorum } = draft;
  demand(quorum !== undefined, 'the policy has no line "quorum NAME"');
  return { logs, witnesses, quorum };
}

/** Whether cosignatures by the witnesses with these names in the policy are enough. */
export function meetsQuorum({ quorum }: Policy, names: ReadonlySet<string>): boolean {
  return quorum === null || isMet(quorum, ({ name }) => names.has(name));
}

/** Throws unless enough witnesses cosigned this checkpoint. It does not check the log's own signature. */
export function verifyQuorum(note: string, policy: Policy): void {
  if (policy.quorum === null) return;
  const names = cosigners(note, policy);
  if (meetsQuorum(policy, new Set(names))) return;
  const signed = names.length > 0 ? `only ${names.join(', ')}` : 'no witness of the policy';
  throw new VerificationError(
    printable(`${signed} cosigned the checkpoint, and the policy needs ${describe(policy.quorum)}`),
  );
}

/** The names of the policy's witnesses that have a valid cosignature in this checkpoint. */
export function cosigners(note: string, { witnesses }: Policy): string[] {
  return witnesses.filter(({ key }) => cosignatureBy(note, key) !== null).map(({ name }) => name);
}

function isMet(quorum: Quorum, hasSigned: (witness: PolicyWitness) => boolean): boolean {
  if ('key' in quorum) return quorum.supported && hasSigned(quorum);
  return quorum.members.filter((member) => isMet(member, hasSigned)).length >= quorum.threshold;
}

function describe(quorum: Quorum): string {
  return 'key' in quorum
    ? quorum.name
    : `${quorum.threshold} of (${quorum.members.map(describe).join(', ')})`;
}

function readLine(draft: Draft, line: string): void {
  demand(!/[^\t -~\u0080-\uffff]/.test(line), 'the line holds a control character; save the file as UTF-8');
  const [keyword, ...items] = line.split(/[ \t]+/).filter((item) => item !== '');
  if (keyword === undefined || keyword.startsWith('#')) return;
  if (keyword === 'log') readLog(draft, items);
  else if (keyword === 'witness') readWitness(draft, items);
  else if (keyword === 'group') readGroup(draft, items);
  else if (keyword === 'quorum') readQuorum(draft, items);
  else demand(false, `a line starts with log, witness, group or quorum, not "${keyword.slice(0, 40)}"`);
}

function readLog({ logs }: Draft, [key, url, ...rest]: string[]): void {
  demand(key !== undefined && rest.length === 0, 'write "log KEY" or "log KEY URL"');
  const log = { ...readKey(key, parseVerifierKey), url: url ?? null };
  const twin = logs.find((other) => shareKey(other, log));
  demand(!twin, `the log ${twin?.key.origin} has this public key already`);
  logs.push(log);
}

function readWitness(draft: Draft, [name, key, url, ...rest]: string[]): void {
  demand(
    name !== undefined && key !== undefined && rest.length === 0,
    'write "witness NAME KEY" or "witness NAME KEY URL"',
  );
  demand(draft.witnesses.length < MAX_WITNESSES, `a policy can have at most ${MAX_WITNESSES} witnesses`);
  const witness = { name, ...readKey(key, parseWitnessKey), url: url ?? null };
  const twin = draft.witnesses.find((other) => shareKey(other, witness));
  demand(!twin, `the witness ${twin?.name} has this public key already`);
  define(draft, witness);
  draft.witnesses.push(witness);
}

function readGroup(draft: Draft, [name, count, ...names]: string[]): void {
  demand(
    name !== undefined && count !== undefined && names.length > 0,
    'write "group NAME THRESHOLD MEMBER...", where the threshold is all, any or a number',
  );
  const groups = draft.named.size - draft.witnesses.length;
  demand(groups < MAX_GROUPS, `a policy can have at most ${MAX_GROUPS} groups`);
  const threshold = count === 'all' ? names.length : count === 'any' ? 1 : Number(/^\d+$/.exec(count)?.[0]);
  demand(
    threshold >= 1 && threshold <= names.length,
    `the threshold must be all, any or a number from 1 to ${names.length}, not "${count}"`,
  );
  const members = names.map((member) => {
    demand(member !== 'none', '"none" cannot be a member of a group');
    demand(!draft.grouped.has(member), `${member} is a member of a group already, and may count only once`);
    draft.grouped.add(member);
    return lookUp(draft, member);
  });
  define(draft, { name, threshold, members });
}

function readQuorum(draft: Draft, [name, ...rest]: string[]): void {
  demand(name !== undefined && rest.length === 0, 'write "quorum NAME", with one witness, one group or none');
  demand(draft.quorum === undefined, 'a policy has only one quorum line');
  draft.quorum = name === 'none' ? null : lookUp(draft, name);
  const unsupported = draft.witnesses.filter(({ supported }) => !supported).map((witness) => witness.name);
  demand(
    draft.quorum === null || isMet(draft.quorum, () => true),
    `the quorum can never be met, since only Ed25519 witnesses count, which leaves out ${unsupported.join(', ')}`,
  );
}

function readKey(text: string, parse: (text: string) => Verifier): Omit<PolicyLog, 'url'> {
  const unsupported = parseUnsupportedKey(text);
  return { key: unsupported ?? parse(text), supported: unsupported === null };
}

const shareKey = (a: PolicyLog, b: PolicyLog): boolean => toHex(a.key.publicKey) === toHex(b.key.publicKey);

function define({ named }: Draft, quorum: Quorum): void {
  demand(quorum.name !== 'none', 'the name "none" is reserved for "quorum none"');
  demand(!named.has(quorum.name), `the name ${quorum.name} is taken by an earlier line`);
  named.set(quorum.name, quorum);
}

function lookUp({ named }: Draft, name: string): Quorum {
  const found = named.get(name);
  demand(found !== undefined, `no earlier line defines a witness or a group named ${name}`);
  return found;
}

function demand(condition: boolean, failure: string): asserts condition {
  if (!condition) throw new PawlError('invalid', failure);
}
