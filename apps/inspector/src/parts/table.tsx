import type { ReactNode } from 'react';

export interface Column<Row> {
  readonly title: string;
  /** In pixels. The columns without one share the rest. */
  readonly width?: number;
  /** `optional` leaves it out of a narrow table, and `wraps` lets its cells have several lines. */
  readonly className?: string;
  cell(row: Row): ReactNode;
}

interface TableProps<Row> {
  /** A column that does not apply may be given as false. */
  readonly columns: readonly (Column<Row> | false)[];
  readonly rows: readonly Row[];
  keyOf(row: Row): string | number;
  /** In a narrow table, each row becomes a card, with its cells one below the other. */
  readonly stacks?: boolean;
  isCurrent?(row: Row): boolean;
}

const reveal = (row: HTMLElement | null): void => {
  const scroller = row?.closest('.scrolls');
  if (!row || !scroller) return;
  // `scrollIntoView` would move the whole of a narrow page too.
  const [own, room] = [row.getBoundingClientRect(), scroller.getBoundingClientRect()];
  const margin = 2 * own.height;
  scroller.scrollTop +=
    Math.min(0, own.top - room.top - margin) + Math.max(0, own.bottom - room.bottom + margin);
};

export function Table<Row>({ columns, rows, keyOf, stacks, isCurrent }: TableProps<Row>): ReactNode {
  const shown = columns.filter((column) => column !== false);
  if (rows.length === 0) return null;
  return (
    <div className={stacks ? 'table stacks' : 'table'}>
      <table>
        <thead>
          <tr>
            {shown.map(({ title, width, className }) => (
              <th key={title} className={className} style={{ width }}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr
              key={keyOf(row)}
              aria-current={isCurrent?.(row) || undefined}
              ref={isCurrent?.(row) ? reveal : undefined}
            >
              {shown.map(({ title, className, cell }) => (
                <td key={title} className={className} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
