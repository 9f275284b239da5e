import type { App, ChainContext } from '../define-app';
import { MAX_QUERY_RESULT_BYTES } from '../limits';
import type { AppState } from '../state/app-state';
import { jsonText } from './arguments';
import { ReadingCall, type Returned, type Ruling } from './reading-call';

export interface QueryCall {
  /** One that the app has. */
  readonly name: string;
  readonly argsJson: string;
}

/** The value is the result as JSON. */
export type QueryOutcome = Returned<string> | Ruling;

export function runQuery(
  app: App<unknown>,
  chain: ChainContext<unknown>,
  state: AppState,
  { name, argsJson }: QueryCall,
): Promise<QueryOutcome> {
  return new ReadingCall(chain, state).read(async (ctx) => {
    const json = jsonText(
      'The result',
      (await app.queries?.[name]?.(JSON.parse(argsJson) as never, ctx)) ?? null,
      'sent',
    );
    const bytes = Buffer.byteLength(json);
    if (bytes <= MAX_QUERY_RESULT_BYTES) return json;
    throw new RangeError(
      `A query's result may take ${MAX_QUERY_RESULT_BYTES} bytes, and this takes ${bytes}`,
    );
  });
}
