import { Group, Pagination, Text } from "@mantine/core";

import { figure } from "./format";
import { useUrl } from "./url";

export function usePage(size: number, total = Infinity) {
  const asked = Math.floor(Number(useUrl()[0].get("page"))) || 1;
  const page = Math.max(1, Math.min(asked, Math.ceil(total / size)));
  return { offset: (page - 1) * size, limit: size };
}

export function Pages({ total, size, noun }: { total: number; size: number; noun: string }) {
  const [, change] = useUrl();
  const { offset } = usePage(size, total);
  if (total <= size) return null;
  return (
    <Group justify="space-between">
      <Text size="sm" c="dimmed">
        {figure(offset + 1)} to {figure(Math.min(total, offset + size))} of {figure(total)} {noun}
      </Text>
      <Pagination
        size="sm"
        total={Math.ceil(total / size)}
        value={offset / size + 1}
        onChange={(page) => change({ page })}
        getControlProps={(control) => ({ "aria-label": `${control} page` })}
      />
    </Group>
  );
}
