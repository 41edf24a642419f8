import { Badge, Button, Modal, Pagination, SimpleGrid } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { compareVersions, type MarketItem, type MarketSkill } from '#shared/contracts';
import { useGet } from '../api/hooks';
import { useHasRole } from '../session/identity';
import { Empty } from '../ui/empty';
import { FilterBar, TextFilter, useFilters } from '../ui/filters';
import { plural } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Tile } from '../ui/tile';
import { Preview } from './preview';
import { Withdrawals } from './withdrawals';

const PAGE_SIZE = 200;

interface ItemProps {
  item: MarketItem;
  installed: MarketSkill | undefined;
  onChoose: (item: MarketItem) => void;
}

function ItemTile({ item, installed, onChoose }: ItemProps): ReactNode {
  const { name, version, publisher, description, downloads } = item;
  const mayInstall = useHasRole('admin') && (!installed || compareVersions(version, installed.version) > 0);
  return (
    <Tile
      name={name}
      title={name}
      subtitle={`${publisher} · ${version} · ${plural(downloads, 'download')}`}
      description={description}
    >
      {installed && (
        <Badge color={installed.withdrawn ? 'red' : 'teal'}>
          Installed {installed.version}
          {installed.withdrawn && ', withdrawn'}
        </Badge>
      )}
      {mayInstall && (
        <Button variant="default" size="xs" ml="auto" onClick={() => onChoose(item)}>
          {installed ? 'Review and update' : 'Review and install'}
        </Button>
      )}
    </Tile>
  );
}

export default function MarketplacePage(): ReactNode {
  const { values, bind } = useFilters('q');
  const [position, setPosition] = useState({ q: values.q, page: 1 });
  const page = position.q === values.q ? position.page : 1;
  const catalog = useGet('/api/marketplace/catalog', {
    query: { ...values, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE },
    placeholderData: keepPreviousData,
  });
  const installed = useGet('/api/marketplace/installed').data?.skills;
  const [chosen, choose] = useState<MarketItem>();
  return (
    <Page title="Marketplace" about="Signed skills. You see what each can reach before you install it.">
      <Withdrawals />
      <FilterBar>
        <TextFilter label="Search" {...bind('q')} />
      </FilterBar>
      <Loaded query={catalog}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={SearchX} title="Nothing was found" />
          ) : (
            <SimpleGrid cols={{ base: 1, xs: 2, lg: 3 }}>
              {items.map((item) => (
                <ItemTile
                  key={item.id}
                  item={item}
                  installed={installed?.find(({ name }) => name === item.name)}
                  onChoose={choose}
                />
              ))}
            </SimpleGrid>
          )
        }
      </Loaded>
      <Pagination
        total={Math.ceil((catalog.data?.total ?? 0) / PAGE_SIZE)}
        value={page}
        onChange={(next) => setPosition({ q: values.q, page: next })}
        withControls={false}
        hideWithOnePage
      />
      <Modal
        opened={chosen !== undefined}
        onClose={() => choose(undefined)}
        title={chosen && `${chosen.name} ${chosen.version}`}
        size="lg"
      >
        {chosen && <Preview id={chosen.id} />}
      </Modal>
    </Page>
  );
}
