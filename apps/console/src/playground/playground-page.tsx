import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ToolListing } from '#shared/contracts';
import { useTools } from '../api/hooks';
import { Empty } from '../ui/empty';
import { useFilters } from '../ui/filters';
import { Select } from '../ui/inputs';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { ToolForm } from './tool-form';

function Playground({ tools }: { tools: ToolListing[] }): ReactNode {
  const { value, onChange } = useFilters('tool').bind('tool');
  const tool = value
    ? tools.find(({ name }) => name === value)
    : (tools.find(({ tier }) => tier === 'SAFE') ?? tools[0]);
  const groups = [...Map.groupBy(tools, ({ skill }) => skill ?? 'Built in')];
  const choices = groups.map(([group, members]) => ({ group, items: members.map(({ name }) => name) }));
  return (
    <>
      <Select
        aria-label="Tool"
        placeholder="Choose a tool"
        searchable
        allowDeselect={false}
        data={choices}
        value={tool?.name ?? null}
        onChange={onChange}
        onFocus={({ currentTarget }) => currentTarget.select()}
        maxDropdownHeight={400}
      />
      {tool ? (
        <ToolForm key={tool.name} tool={tool} />
      ) : (
        <Empty icon={SearchX} title="This key can call no such tool" />
      )}
    </>
  );
}

export default function PlaygroundPage(): ReactNode {
  return (
    <Page title="Playground" about="Call a tool as an agent would.">
      <Loaded query={useTools()}>{(tools) => <Playground tools={tools} />}</Loaded>
    </Page>
  );
}
