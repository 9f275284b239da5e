import { fromBase64, printable, type Excerpt, type Moment } from '@pawl/protocol';
import type { ReactNode } from 'react';
import { bytes, count, dateAndClock } from '../format';
import { Bytes, inline } from '../parts/bytes';
import { JsonTree, Leaf } from '../parts/json-tree';
import { Empty, Panel } from '../parts/panel';
import { links } from '../route';
import { changesBetween } from './changes';

export function MomentPanels({ moment }: { readonly moment: Moment }): ReactNode {
  const { row, fields, excerpts, address, before, states } = moment;
  const changes = changesBetween(before, states[address]);
  return (
    <>
      <section className="panel event" aria-label="Event">
        <header>
          <h2>
            <span className="faded">{count(row.offset)}</span> {row.type}
          </h2>
          <div className="aside">
            <a href={links.actor(address)}>{address}</a> · {dateAndClock(row.time)}
          </div>
        </header>
        <div className="content">
          <h3>What it changed</h3>
          {changes.length === 0 && <Empty title="No actor's state" />}
          <table className="changes mono" aria-label="What it changed">
            <tbody>
              {changes.map(({ path, before, after }) => (
                <tr key={path}>
                  <th title={path}>{printable(path)}</th>
                  <td>
                    {before !== undefined && (
                      <del>
                        <Leaf value={before} />
                      </del>
                    )}
                  </td>
                  <td>
                    {after !== undefined && (
                      <ins>
                        <Leaf value={after} />
                      </ins>
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
          <h3>What it holds</h3>
          <JsonTree key={row.type} value={fields} depth={0} />
          {excerpts.map((excerpt) => (
            <ExcerptLine key={excerpt.name} chain={row.chain} excerpt={excerpt} />
          ))}
        </div>
      </section>
      <Panel title="Every actor's state" aside={`just after offset ${count(row.offset)}`}>
        <JsonTree value={states} depth={0} />
      </Panel>
    </>
  );
}

function ExcerptLine({ chain, excerpt }: { readonly chain: string; readonly excerpt: Excerpt }): ReactNode {
  const { name, index, bytes: size } = excerpt;
  const head = fromBase64(excerpt.head);
  if (index === undefined) {
    return (
      <>
        <h3>{name}</h3>
        <Bytes head={head} size={size} />
      </>
    );
  }
  return (
    <a className="excerpt mono" href={links.chain(chain, { tx: index })}>
      <b>{name}</b>
      <span>{inline(head, size)}</span>
      <small>{bytes(size)}</small>
    </a>
  );
}
