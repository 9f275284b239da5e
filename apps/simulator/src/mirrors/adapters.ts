// The world as the process of an operator or a mirror meets it.
import { basename } from 'node:path';
import type { CallWitness, SourcePort, WitnessAnswer } from '@pawl/actors';
import type { Adapters } from '@pawl/node';
import { cosign, parseCheckpoint, TEXT_TYPE, type Signer } from '@pawl/protocol';
import type { AppProcess } from '../app-processes';
import type { Life } from '../life';
import { startRunner } from '../ports';
import { ANOTHER_KEY } from '../signer';
import type { World } from '../world';
import { createApp } from './app';
import type { NodeHost, Parties } from './host';
import { request } from './network';
import { nameIn, OPERATOR, WEAKEST, WITNESS_SIGNERS, witnessName } from './plan';
import { answer, Liar } from './source';

/** The gatherer has a shorter limit of its own. */
const WITNESS_TIMEOUT_MS = 60_000;

export function adaptersOf(parties: Parties, host: NodeHost, life: Life): Adapters {
  const { world, plan, checker, cheat } = parties;
  const from = { life, isCutOff: () => host.isCutOff() };

  function openSource({
    url,
    chain,
    signal,
  }: {
    url: string;
    chain: string;
    signal: AbortSignal;
  }): SourcePort {
    const source = nameIn(url);
    const liar = new Liar(world, `${source} for ${host.name}`);
    const get: SourcePort['get'] = async (name, values, { timeoutMs }) => {
      const to = source === OPERATOR ? cheat.faceFor(host.name) : parties.named(source);
      const body = await request({
        ...{ from, to, what: `${name} from ${host.name}`, timeoutMs, signal },
        serve: (node) => answer(node.chain(chain), name, values),
      });
      if (source === OPERATOR && cheat.withholds(chain, name, body)) return new Uint8Array();
      if (name === 'listTxs' && !to.sequences) world.reach('copied from a mirror');
      return liar.retell(name, body);
    };
    return { url, get };
  }

  const callWitness: CallWitness = (url, body, signal) => {
    const to = parties.named(nameIn(url));
    const note = body.slice(body.indexOf('\n\n') + 2);
    return request({
      ...{ from, to, what: `checkpoint from ${host.name}`, timeoutMs: WITNESS_TIMEOUT_MS, signal },
      async serve(node) {
        if (plan.isBlind && to.name === WEAKEST) {
          world.reach('witness signs blindly');
          return signedBy(WITNESS_SIGNERS.get(WEAKEST) as Signer, WEAKEST, note);
        }
        const given = await node.addCheckpoint(body);
        if (given.status === 200) checker.onCosigned(to, parseCheckpoint(note));
        if (given.text.includes('checked')) world.reach('witness is behind');
        return world.strikes('witness lies', to.name) ? lie(world, to.name, note) : given;
      },
    });
  };

  return {
    signer: host.sequences ? plan.signer : ANOTHER_KEY,
    witnessSigner: WITNESS_SIGNERS.get(host.name),
    openSource,
    callWitness,
    evidenceOf: (chain) => ({
      async save(evidence) {
        checker.onEvidence(host, chain, evidence);
        await life.wait(2);
        const file = `${chain}.${host.evidence.length}.json`;
        host.evidence.push({
          chain,
          file,
          evidence: JSON.parse(JSON.stringify(evidence)) as typeof evidence,
        });
        return file;
      },
      list: async () => host.evidence.filter((each) => each.chain === chain),
    }),
    startRunner(options) {
      const load = (process: AppProcess): unknown =>
        createApp(basename(options.file), {
          ...process,
          use: ({ time, memory }) =>
            process.use({ time: time / host.speed, memory: host.sequences ? memory : memory / host.size }),
          onVictim: (index, ctx) => (host.sequences ? cheat.falsify(index, ctx, process) : null),
        });
      return startRunner(life, options, { chain: options.chain, load, killsSuspects: !host.sequences });
    },
  };
}

function signedBy(signer: Signer, name: string, note: string): WitnessAnswer {
  return { status: 200, contentType: TEXT_TYPE, text: cosign(note, witnessName(name), signer, 1) };
}

function lie({ random }: World, name: string, note: string): WitnessAnswer {
  const { size } = parseCheckpoint(note);
  const ofAnotherSize = note.replace(`\n${size}\n`, `\n${size + 1}\n`);
  return random.pick<() => WitnessAnswer>([
    () => signedBy(ANOTHER_KEY, name, note),
    () => signedBy(WITNESS_SIGNERS.get(name) as Signer, name, ofAnotherSize),
    () => ({ status: 409, contentType: 'text/x.tlog.size', text: `${random.below(2 * size + 2)}\n` }),
    () => ({ status: random.pick([200, 403, 422, 500]), contentType: TEXT_TYPE, text: 'no\n' }),
  ])();
}
