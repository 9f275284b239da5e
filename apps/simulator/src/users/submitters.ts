import type { LogRef } from '@pawl/actors';
import { WAIT_LEVELS } from '@pawl/protocol';
import { KEYS, type Order } from '../app';
import type { Result } from '../checker/submissions';
import type { Host } from '../host';
import type { Stage } from '../stage';
import { send } from './request';

const MAX_RETRY_MS = 200;

/** Clients that send new and old bodies, and send the same again until they hear what became of them. */
export class Submitters {
  /** Requests that no client has heard the answer to. */
  unanswered = 0;
  private readonly sent = new Map<string, string[]>();
  /** By chain and sender, a guess at the next nonce. */
  private readonly nonces = new Map<string, number>();
  private count = 0;

  constructor(
    private readonly stage: Stage,
    private readonly host: Host,
  ) {}

  /** A few requests within a few milliseconds, so that copies of one body meet on their way. */
  burst(): void {
    const { world, layout, configs } = this.stage;
    const { random, scheduler } = world;
    const chain = random.pick(Object.keys(configs.current.chains));
    for (let requests = random.between(1, 3); requests > 0; requests--) {
      const bodies = Array.from({ length: random.between(1, 2 * layout.requestTxs - 1) }, () =>
        this.body(chain),
      );
      this.unanswered++;
      scheduler.after(random.fraction() * random.pick([0, 6]), () => this.submit(chain, bodies));
    }
  }

  private submit(name: string, bodies: readonly string[]): void {
    const { stage } = this;
    const { world, checker } = stage;
    const { random, scheduler } = world;
    const retry = (): void =>
      void scheduler.after(random.below(MAX_RETRY_MS), () => this.submit(name, bodies));
    const { serving } = this.host;
    if (!serving?.node.chainNames.includes(name)) return retry();

    const { submissions, shown } = checker.of(name);
    const options = random.chance(0.25)
      ? { wait: random.pick(WAIT_LEVELS), timeoutMs: random.pick([20, 300]) }
      : {};
    const what = `submit to ${name} ${bodies.map(labelOf).join(' ')}`;
    const [before, check] = [{ ...shown.reached }, submissions.send(bodies, stage.layout.hasMempool)];
    send(stage, serving, {
      what,
      mayGet: ['overloaded'],
      onFailure: retry,
      run: async () => {
        const results = await serving.node.chain(name).submitMany(bodies, options);
        world.note('user', `${what} gets ${results.map(describeResult).join(' ')}`);
        // A reply that is lost on its way has left the node all the same.
        check(results, before);
        for (const [at, result] of results.entries()) this.learnNonce(name, bodies[at] as string, result);
        if (world.strikes('lost reply', what)) retry();
        else this.unanswered--;
      },
    });
  }

  private learnNonce(chain: string, body: string, result: Result): void {
    const order = JSON.parse(body) as Order;
    if (order.op !== 'turn' || ('error' in result && result.error.code !== 'conflict')) return;
    const key = `${chain} ${order.sender}`;
    this.nonces.set(key, Math.max(this.nonces.get(key) ?? 0, order.nonce + 1));
    if (!('error' in result) && !result.duplicate)
      this.stage.world.scheduler.after(0, () => this.contest(chain, order));
  }

  /**
   * Kills the node before a nonce that was just placed has executed, and offers the next start another transaction
   * with that nonce. By chance alone, only one seed in hundreds would do so.
   */
  private contest(chain: string, placed: Order): void {
    const { host } = this;
    const { world } = this.stage;
    if (!host.life || !world.strikes('kill', 'just after a nonce is placed', 10)) return;
    host.life.end('kill');
    this.unanswered++;
    const rival = JSON.stringify({ ...placed, n: this.count++ });
    const offer = (): void =>
      host.serving ? this.submit(chain, [rival]) : void world.scheduler.after(1, offer);
    offer();
  }

  private body(chain: string): string {
    const { random } = this.stage.world;
    const sent = this.sent.get(chain) ?? [];
    this.sent.set(chain, sent);
    if (sent.length > 0 && random.chance(0.25))
      return random.pick(random.chance(0.6) ? sent.slice(-3) : sent);
    const body = JSON.stringify(this.order(chain));
    sent.push(body);
    return body;
  }

  private order(chain: string): Order {
    const { world, layout } = this.stage;
    const { random } = world;
    const common = {
      n: this.count++,
      gas: random.chance(0.05) ? 30 : random.below(8),
      ...(random.chance(0.05) && { pad: 'x'.repeat(150) }),
    };
    if (layout.hasMempool && random.chance(0.4)) {
      const sender = random.pick(['ann', 'ann', 'ben']);
      const nonce = (this.nonces.get(`${chain} ${sender}`) ?? 0) + random.pick([0, 0, 0, 1, 1, 2]);
      return { n: common.n, gas: 0, op: 'turn', sender, nonce, priority: random.below(3) };
    }
    if (layout.hasHooks && random.chance(0.4)) {
      const key = random.pick(KEYS);
      if (random.chance(0.15)) return { ...common, op: 'unschedule', key };
      const then = random.pick(['nothing', 'nothing', 'again', 'fail', 'crash'] as const);
      return { ...common, op: 'schedule', key, inMs: random.pick([-50, 0, 0, 30, 300]), then };
    }
    const op = random.chance(0.06)
      ? random.pick(['forbidden', 'crash'] as const)
      : random.pick(['add', 'add', 'add', 'take', 'take', 'take', 'delete', 'fail', 'list'] as const);
    if (op === 'take') return { ...common, op, source: this.source() };
    return op === 'list' || op === 'forbidden'
      ? { ...common, op }
      : { ...common, op, key: random.pick(KEYS) };
  }

  /** Mostly a block that can just be consumed, of a chain that every later start will have. */
  private source(): LogRef {
    const { world, configs, checker, followed } = this.stage;
    const { random } = world;
    const chain = random.pick(Object.keys({ ...configs.current.chains, ...configs.current.follow }));
    const last = followed.named(chain)
      ? checker.heads.crossFinalized(chain)
      : checker.of(chain).shown.lastBlock;
    return {
      chain,
      block: Math.max(0, last + random.pick([1, 0, 0, 0, -1, -3])),
      logIndex: random.pick([0, 0, 0, 1]),
    };
  }
}

const labelOf = (body: string): string => `#${Number.parseInt(body.slice('{"n":'.length), 10)}`;

function describeResult(result: Result): string {
  return 'error' in result ? result.error.code : `${result.index}${result.duplicate ? '(again)' : ''}`;
}
