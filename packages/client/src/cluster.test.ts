import { Cluster } from './cluster';

describe('a redirect', () => {
  const base = 'https://a.example';
  const redirect = (location) => new Cluster(base).redirected(base, '/v1/txs?wait=safe', location);

  it("keeps the leader's path prefix", () => {
    expect(redirect('https://b.example/pawl/v1/txs?wait=safe')).toBe('https://b.example/pawl');
  });

  it('is not followed out of TLS, or to another route', () => {
    expect(() => redirect('http://b.example/v1/txs')).toThrow('does not use TLS');
    expect(() => redirect('https://b.example/login')).toThrow('not a Pawl node');
  });
});

it('skips one node when two requests fail on it together', () => {
  const cluster = new Cluster(['http://a.example', 'http://b.example']);
  cluster.failed('http://a.example');
  cluster.failed('http://a.example');
  expect(cluster.current).toBe('http://b.example');
});
