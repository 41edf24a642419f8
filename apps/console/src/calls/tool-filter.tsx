import type { ReactNode } from 'react';
import type { ToolListing } from '#shared/contracts';
import { useAll } from '../api/hooks';
import { ChoiceFilter, type Binding } from '../ui/filters';

export function ToolFilter(binding: Binding): ReactNode {
  const names = new Set(useAll<ToolListing>('/v1/tools').data?.map(({ name }) => name));
  // The URL may name a tool that has since been removed.
  if (binding.value) names.add(binding.value);
  return <ChoiceFilter label="Tool" data={[...names]} {...binding} />;
}
