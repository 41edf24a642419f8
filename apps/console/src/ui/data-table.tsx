import { ActionIcon, Button, Paper, Table, VisuallyHidden } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { UseInfiniteQueryResult } from '@tanstack/react-query';
import { ChevronDown, ChevronUp } from 'lucide-react';
import type { ReactNode } from 'react';
import { DescriptionList } from './description-list';
import { Loaded, type Loading } from './loaded';
import { Revealed } from './hidden-characters';

export interface Column<Row> {
  /** None for a column of buttons. */
  title?: string;
  cell: (row: Row) => ReactNode;
  /** On a phone, shown only when the row is unfolded. */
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

function TableRow<Row>({
  row,
  columns,
  clickable,
}: Omit<TableProps<Row>, 'rowKey'> & { row: Row }): ReactNode {
  const [isUnfolded, { toggle }] = useDisclosure();
  const folded = columns.filter(({ wide }) => wide);
  return (
    <>
      <Table.Tr className={clickable ? 'clickable' : undefined}>
        {columns.map((column, index) => (
          <Table.Td key={index} {...columnLayout(column)} className={column.right ? 'figure' : undefined}>
            <Revealed>{column.cell(row)}</Revealed>
          </Table.Td>
        ))}
        {folded.length > 0 && (
          <Table.Td hiddenFrom="md" w={36} pl={0} pr={8}>
            <ActionIcon
              variant="subtle"
              color="gray"
              style={{ zIndex: 1 }}
              aria-label="More columns"
              aria-expanded={isUnfolded}
              onClick={toggle}
            >
              {isUnfolded ? <ChevronUp /> : <ChevronDown />}
            </ActionIcon>
          </Table.Td>
        )}
      </Table.Tr>
      {isUnfolded && (
        <Table.Tr hiddenFrom="md" bg="var(--canvas)">
          <Table.Td colSpan={columns.length - folded.length + 1}>
            <DescriptionList
              of={Object.fromEntries(folded.map(({ title = 'Actions', cell }) => [title, cell(row)]))}
            />
          </Table.Td>
        </Table.Tr>
      )}
    </>
  );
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
            {columns.some(({ wide }) => wide) && (
              <Table.Th hiddenFrom="md" p={0} pos="relative">
                <VisuallyHidden>More</VisuallyHidden>
              </Table.Th>
            )}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row) => (
            <TableRow key={rowKey(row)} row={row} columns={columns} clickable={clickable} />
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
