import { useState, type ReactNode } from 'react';
import { ask } from './node/requests';
import { setToken } from './node/token';

export function Unlock(): ReactNode {
  const [refused, setRefused] = useState(false);

  async function unlock(form: FormData): Promise<void> {
    const token = (form.get('token') as string).trim();
    const fitsHeader = /^[ -~]+$/.test(token);
    if (fitsHeader) setToken(token);
    setRefused(!fitsHeader || (await ask('overview', {}).catch(() => null)) === null);
  }

  return (
    <form className="panel unlock" action={unlock}>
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
      {refused && (
        <p className="bad toned" role="alert">
          That token does not open every chain.
        </p>
      )}
    </form>
  );
}
