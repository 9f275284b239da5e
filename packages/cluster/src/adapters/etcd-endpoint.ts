// https://etcd.io/docs/v3.5/learning/design-auth-v3/
import { promisify } from 'node:util';
import { rootMessage } from '@pawl/journal';
import { AuthClient, Etcd3, KVClient, LeaseClient, MaintenanceClient, WatchClient } from 'etcd3';
import type { ICallable, IOptions } from 'etcd3';

export interface Login {
  readonly name: string;
  readonly password: string;
  readonly timeoutMs: number;
}

/** etcd's services, as one token may call them. */
export interface Services {
  readonly kv: KVClient;
  readonly leases: LeaseClient;
  readonly watches: WatchClient;
  readonly maintenance: MaintenanceClient;
}

interface Session extends Services {
  readonly hasToken: boolean;
}

/** A token expires, and a JWT is also refused after any change to any user or role. Versions of etcd word that differently. */
const STALE_TOKEN = /invalid auth token|revision (of auth store|in header) is old/;
/** Authentication was turned on. With a client certificate, etcd takes the caller for the user that it names. */
const NEEDS_TOKEN = /user name is empty|permission denied/;
/** An operator's script changes users several times in a row. */
const TRIES = 3;

/** Turns off the client's own retries and circuit breakers, which would hide an outcome or outlast a lease. */
const AT_ONCE = { execute: async (call: () => unknown) => call() } as NonNullable<
  NonNullable<IOptions['faultHandling']>['global']
>;

/** The library keeps a token that etcd calls old, and fails while authentication is off. So only its connection is used. */
class Connection extends Etcd3 {
  callsWith(token: string | null): ICallable<unknown> {
    const pool: ICallable<unknown> = this.pool;
    const withConnection: ICallable<unknown>['withConnection'] = (service, use) =>
      pool.withConnection(service, (channel) => {
        if (token !== null) channel.metadata.set('token', token);
        return use(channel);
      });
    return {
      withConnection,
      exec: (service, method, request, options = {}) =>
        withConnection(service, ({ client, metadata }) => {
          const send = promisify(Reflect.get(client, method) as (...args: unknown[]) => void);
          return Reflect.apply(send, client, [request, metadata, options]) as never;
        }),
      markFailed: (resource, error) => pool.markFailed(resource, error),
      callOptionsFactory: undefined,
    };
  }
}

/** One member of etcd. It logs in when it must, and again whenever etcd asks for a new token. */
export class Endpoint {
  private readonly connection: Connection;
  private session: Promise<Session> | null = null;

  constructor(
    readonly url: string,
    credentials: IOptions['credentials'],
    private readonly login: Login | null,
  ) {
    this.connection = new Connection({
      hosts: url.replace(/\/$/, ''),
      credentials,
      faultHandling: { global: AT_ONCE, host: () => AT_ONCE },
      grpcOptions: {
        'grpc.max_receive_message_length': -1,
        'grpc.max_reconnect_backoff_ms': 1000,
        // A member of etcd that is restarted in a container comes back at another address.
        'grpc.dns_min_time_between_resolutions_ms': 1000,
        'grpc.use_local_subchannel_pool': 1,
        'grpc.enable_retries': 0,
        // By default a page of the tail would come 64 KiB at a time, with a round trip for each.
        'grpc-node.flow_control_window': 16 * 1024 * 1024,
        'grpc.enable_channelz': 0,
        'grpc.enable_http_proxy': 0,
      },
    });
  }

  /** A call that etcd refused for its token has had no effect, so it is sent again with a new one. */
  async call<T>(send: (services: Services) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      const opening = (this.session ??= this.logIn());
      const session = await opening.catch((error: unknown) => {
        this.forget(opening);
        throw error;
      });
      try {
        return await send(session);
      } catch (error) {
        const cure = session.hasToken ? STALE_TOKEN : NEEDS_TOKEN;
        if (!this.login || !cure.test(rootMessage(error))) throw error;
        this.forget(opening);
        if (tries === TRIES) throw error;
      }
    }
  }

  close(): void {
    this.connection.close();
  }

  /** Calls that fail together share the next login. */
  private forget(session: Promise<Session>): void {
    if (this.session === session) this.session = null;
  }

  private async logIn(): Promise<Session> {
    const token = this.login && (await this.tokenFor(this.login));
    const calls = this.connection.callsWith(token);
    return {
      hasToken: token !== null,
      kv: new KVClient(calls),
      leases: new LeaseClient(calls),
      watches: new WatchClient(calls),
      maintenance: new MaintenanceClient(calls),
    };
  }

  /** Null while authentication is turned off. */
  private async tokenFor({ name, password, timeoutMs }: Login): Promise<string | null> {
    const auth = new AuthClient(this.connection.callsWith(null));
    try {
      return (await auth.authenticate({ name, password }, { deadline: Date.now() + timeoutMs })).token;
    } catch (error) {
      if (rootMessage(error).includes('authentication is not enabled')) return null;
      throw error;
    }
  }
}
