import { Agent, request } from 'node:http';
import { compareBuilds } from '../comparison';
import { MANY, measure, using, type Caller } from '../load';
import { startWithApp, type Pawl } from '../pawl';
import { perSecond } from '../report';
import type { Scenario } from '../scenario';

const COUNTER = `export default {
  name: 'counter',
  version: '1',
  async execute(tx, ctx) {
    const count = Number(await ctx.get('count')) + 1;
    ctx.set('count', count);
    return count;
  },
};`;

/** A request for each transaction, on a connection that is kept alive, as a program in any language would send it. */
function overPlainHttp({ url }: Pawl): Caller {
  const { hostname: host, port } = new URL(url);
  const agent = new Agent({ keepAlive: true });
  const options = { host, port, agent, method: 'POST', path: '/v1/chains/main/txs?wait=executed' };
  return ([body]) =>
    new Promise((resolve, reject) => {
      request(options, (response) => {
        let text = '';
        response.on('data', (piece: Buffer) => (text += piece.toString()));
        response.on('end', () => (response.statusCode === 200 ? resolve(text) : reject(new Error(text))));
      })
        .on('error', reject)
        .end(body);
    });
}

function throughClient(pawl: Pawl): Caller {
  const client = pawl.client();
  return ([body = '']) => client.submit(body, { wait: 'executed' });
}

export const plainHttp: Scenario = {
  name: 'plain-http',
  description: '64 callers that wait for a counter app, with a plain POST each and through the client',
  run(settings) {
    const rateOf = (program: string, callerOf: (pawl: Pawl) => Caller): Promise<number> =>
      using(startWithApp(COUNTER, {}, { program }), async (pawl) => {
        const callers = Array<Caller>(MANY.callers).fill(callerOf(pawl));
        return (await measure({ ...pawl, callers: async () => callers }, MANY, settings.seconds)).rate;
      });
    return compareBuilds(
      settings,
      { plain: ['POST /txs?wait=executed', perSecond], client: ['Through the client', perSecond] },
      async (program) => ({
        plain: await rateOf(program, overPlainHttp),
        client: await rateOf(program, throughClient),
      }),
    );
  },
};
