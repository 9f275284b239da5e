import { useState, type FormEvent, type ReactNode } from 'react';
import { outageOf } from '../node/outage';
import { ask, clientOf } from '../node/requests';
import { setToken } from '../node/token';

/** Null if the token opens the inspector. */
async function refusalOf(token: string): Promise<string | null> {
  if (!/^[!-~]+$/.test(token))
    return 'That is no token: a token has only ASCII letters, digits and signs, and no space.';
  try {
    if (await ask('overview', {}, token)) return null;
    const namesFor = async (bearer: string): Promise<string[]> =>
      (await clientOf(undefined, undefined, bearer).node.chains()).map(({ name }) => name);
    const [open, shown] = await Promise.all([namesFor(''), namesFor(token)]);
    const own = shown.filter((name) => !open.includes(name));
    if (own.length > 0) return `That token belongs to ${own.join(', ')}, and does not read every chain.`;
    return 'The node knows no such token for reading. A submit token will not do.';
  } catch (error) {
    const { title, detail } = outageOf(error as Error);
    return `${title}, so the token was not tried. ${detail}`;
  }
}

export function Unlock({ onUnlocked }: { onUnlocked(): void }): ReactNode {
  const [refusal, setRefusal] = useState<string | null>(null);

  // A form's `action` would empty the field, and the token may only need a second try.
  async function unlock(event: FormEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const token = (new FormData(event.currentTarget).get('token') as string).trim();
    const refused = await refusalOf(token);
    setRefusal(refused);
    if (refused !== null) return;
    setToken(token);
    onUnlocked();
  }

  return (
    <form className="panel unlock" onSubmit={(event) => void unlock(event)}>
      <h1>This node is guarded</h1>
      <p>
        The inspector shows every chain, so it needs the admin token: <code>PAWL_ADMIN_TOKEN</code>, or{' '}
        <code>admin.token</code> in the data directory. For <code>pawl inspect</code>, open the link that it
        printed.
      </p>
      <div className="row">
        <input
          name="token"
          type="password"
          aria-label="Token"
          placeholder="Token"
          autoComplete="off"
          autoFocus
          required
        />
        <button className="primary">Unlock</button>
      </div>
      {refusal && (
        <p className="bad toned" role="alert">
          {refusal}
        </p>
      )}
    </form>
  );
}
