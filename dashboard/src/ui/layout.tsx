import { Anchor, Group, Paper, Stack, Text, type TextProps, Title } from "@mantine/core";
import { Fragment, type ReactNode } from "react";
import { Link, type LinkProps } from "react-router";

interface Headed {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, about, actions, children }: Headed) {
  return (
    <Stack>
      <title>{`${title} · pqlab`}</title>
      <Group justify="space-between" align="flex-start">
        <Stack gap={4} flex="1 1 22rem" miw={0}>
          <Title order={1}>{title}</Title>
          {about && (
            <Text component="div" size="sm" c="dimmed" maw="58em" style={{ overflowWrap: "anywhere" }}>
              {about}
            </Text>
          )}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

export function Card({ title, about, actions, children }: Headed) {
  return (
    <Paper component="section" aria-label={title}>
      <Stack gap="sm">
        <Group justify="space-between" align="flex-start" gap="xs">
          <Stack gap={2} flex="1 1 14rem" miw={0}>
            <Title order={2}>{title}</Title>
            {about && <Caption>{about}</Caption>}
          </Stack>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
        {children}
      </Stack>
    </Paper>
  );
}

/** Values that are not text, such as a process's counters, are shown as JSON. */
export function Facts({ of }: { of: Record<string, unknown> }) {
  return (
    <dl className="facts">
      {Object.entries(of).map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{typeof value === "string" ? value : value == null ? "–" : JSON.stringify(value)}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

export const Preformatted = ({ label, children }: { label: string; children: string }) => (
  <pre className="text" tabIndex={0} role="group" aria-label={label}>
    {children}
  </pre>
);

export const Chips = ({ of }: { of: string[] }) =>
  of.map((text) => (
    <span key={text} className="chip">
      {text}
    </span>
  ));

export const Caption = (props: TextProps & { children: ReactNode }) => (
  <Text size="xs" c="dimmed" {...props} />
);

/** In the font of the text around it. */
export const TextLink = (props: Pick<LinkProps, "to" | "aria-label" | "children">) => (
  <Anchor component={Link} inherit {...props} />
);
