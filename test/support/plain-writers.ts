import { Agent, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestEnd } from './cleanup';

export interface WriterKind {
  readonly keepAlive: boolean;
  /** Between one answer and the next request. */
  readonly pauseMs: number;
}

/** Writers with no Pawl client. Each sends a body again only after a refused connection or a 503, to the next URL. */
export class PlainWriters {
  /** Each body that got a 200, with its index. */
  readonly acknowledged = new Map<string, number>();
  /** Anything else that a request came to. Its body is not sent again. */
  readonly failures: string[] = [];
  retries = 0;
  private isStopped = false;
  private isTestOver = false;
  private readonly running: Promise<void>[];

  constructor(
    private readonly urls: readonly string[],
    kinds: readonly WriterKind[],
  ) {
    this.running = kinds.map((kind, writer) => this.write(writer, kind));
    onTestEnd(() => void (this.isTestOver = this.isStopped = true));
  }

  /** Resolves once each writer's last body has its answer. */
  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all(this.running);
  }

  private async write(writer: number, { keepAlive, pauseMs }: WriterKind): Promise<void> {
    const agent = new Agent({ keepAlive });
    for (let [sent, turn] = [0, writer]; !this.isStopped; await sleep(pauseMs)) {
      const body = `writer ${writer}, record ${sent++}`;
      const attempt = (): ReturnType<typeof post> =>
        post(this.urls[turn++ % this.urls.length] as string, body, agent);
      let answer = await attempt();
      for (; (answer.status === 503 || answer.status === 'ECONNREFUSED') && !this.isTestOver; this.retries++)
        answer = await sleep(1).then(attempt);
      if (answer.status === 200)
        this.acknowledged.set(body, (JSON.parse(answer.text) as { index: number }).index);
      else
        this.failures.push(
          `${body} (keepAlive ${keepAlive}, pause ${pauseMs}): ${answer.status} ${answer.text}`,
        );
    }
    agent.destroy();
  }
}

function post(url: string, body: string, agent: Agent): Promise<{ status?: number | string; text: string }> {
  return new Promise((resolve) => {
    const fail = ({ code, message }: NodeJS.ErrnoException): void => resolve({ status: code, text: message });
    request(`${url}/v1/chains/main/txs`, { method: 'POST', agent }, (response) => {
      response
        .toArray()
        .then((pieces) => resolve({ status: response.statusCode, text: pieces.join('') }), fail);
    })
      .on('error', fail)
      .end(body);
  });
}
