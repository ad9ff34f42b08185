import { Button, Group, Paper, Skeleton, Stack, Text, Title } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleX, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

import { sentence } from "./format";

export function Loading() {
  return (
    <Stack role="status" aria-label="Loading" gap="sm">
      <Skeleton height={28} width="35%" />
      <Skeleton height={180} />
    </Stack>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  text: ReactNode;
  order?: 1 | 2;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, text, order = 2, children }: EmptyProps) {
  return (
    <Paper py={56}>
      <Stack align="center" gap="xs" ta="center" maw={520} mx="auto">
        <Icon size={32} strokeWidth={1.5} className="tone-quiet" />
        <Title order={order} size="h2">
          {title}
        </Title>
        <Text size="sm" c="dimmed">
          {text}
        </Text>
        {children && (
          <Group mt="xs" justify="center">
            {children}
          </Group>
        )}
      </Stack>
    </Paper>
  );
}

const ICONS = { bad: CircleX, caution: TriangleAlert, quiet: Info };

export function Notice({ tone, children }: { tone: keyof typeof ICONS; children: ReactNode }) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === "bad" ? "alert" : "note"}>
      <Icon size={17} />
      <div>{children}</div>
    </div>
  );
}

export const Warnings = ({ of = [] }: { of?: string[] }) =>
  of.map((warning) => (
    <Notice key={warning} tone="caution">
      {warning}
    </Notice>
  ));

export function Failure({ error, retry }: { error: Error | null; retry?: () => unknown }) {
  if (!error) return null;
  return (
    <Notice tone="bad">
      {sentence(error.message)}
      {retry && (
        <Button variant="default" size="compact-xs" ml="sm" onClick={() => void retry()}>
          Try again
        </Button>
      )}
    </Notice>
  );
}

/** Keeps what it has on show when a later fetch fails. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  return (
    <>
      <Failure error={query.error} retry={query.refetch} />
      {query.data !== undefined ? children(query.data) : !query.error && <Loading />}
    </>
  );
}
