import { Fragment, type ReactNode } from 'react';
import { Revealed } from './hidden-characters';

/** Labels with their values. A label with no value is left out. */
export function DescriptionList({ of }: { of: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(of).filter(([, value]) => value === 0 || Boolean(value));
  return (
    <dl className="facts">
      {known.map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>
            <Revealed>{value}</Revealed>
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}
