import type { ReactNode } from 'react';
import { useTools } from '../api/hooks';
import { ChoiceFilter, type Binding } from '../ui/filters';

export function ToolFilter(binding: Binding): ReactNode {
  const names = new Set(useTools().data?.map(({ name }) => name));
  // The URL may name a tool that has since been removed.
  if (binding.value) names.add(binding.value);
  return <ChoiceFilter label="Tool" data={[...names]} {...binding} />;
}
