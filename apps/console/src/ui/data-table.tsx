import { Button, Paper, Table, VisuallyHidden } from '@mantine/core';
import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Loaded, type Loading } from './loaded';

export interface Column<Row> {
  /** None for a column of buttons. */
  title?: string;
  cell: (row: Row) => ReactNode;
  /** Left out on a phone. */
  wide?: boolean;
  right?: boolean;
}

interface TableProps<Row> {
  columns: Column<Row>[];
  rowKey: (row: Row) => string | number;
  /** Each row holds a `RowLink`. */
  clickable?: boolean;
  dense?: boolean;
}

function columnLayout({ title, wide, right = !title }: Column<never>): { visibleFrom?: 'md'; ta?: 'right' } {
  return { visibleFrom: wide ? 'md' : undefined, ta: right ? 'right' : undefined };
}

export function DataTable<Row>({
  rows,
  columns,
  rowKey,
  clickable,
  dense,
}: TableProps<Row> & { rows: Row[] }): ReactNode {
  return (
    <Table.ScrollContainer minWidth={0} type="native">
      <Table horizontalSpacing={dense ? 'xs' : 'md'} verticalSpacing={dense ? 6 : 'xs'}>
        <Table.Thead>
          <Table.Tr>
            {columns.map((column, index) => (
              <Table.Th key={index} {...columnLayout(column)} pos="relative">
                {column.title ?? <VisuallyHidden>Actions</VisuallyHidden>}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row) => (
            <Table.Tr key={rowKey(row)} className={clickable ? 'clickable' : undefined}>
              {columns.map((column, index) => (
                <Table.Td key={index} {...columnLayout(column)}>
                  {column.cell(row)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}

interface ListProps<Row> extends TableProps<Row> {
  query: Loading<Row[]> &
    Partial<Pick<UseInfiniteQueryResult<Row[]>, 'hasNextPage' | 'fetchNextPage' | 'isFetchingNextPage'>>;
  empty: ReactNode;
}

/** A table of what a query gives, with its loading, empty and error states. */
export function ListTable<Row>({ query, empty, ...table }: ListProps<Row>): ReactNode {
  return (
    <Paper style={{ overflow: 'hidden' }}>
      <Loaded query={query}>
        {(rows) => (rows.length > 0 ? <DataTable rows={rows} {...table} /> : empty)}
      </Loaded>
      {query.hasNextPage && (
        <Button
          variant="subtle"
          fullWidth
          radius={0}
          loading={query.isFetchingNextPage}
          onClick={() => void query.fetchNextPage?.()}
        >
          Show older
        </Button>
      )}
    </Paper>
  );
}
