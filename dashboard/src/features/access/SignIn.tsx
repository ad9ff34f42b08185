import { Button, Checkbox, Code, Paper, PasswordInput, Stack, Text, Title } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";

import { type Api, api, body } from "../../api/client";
import { queryClient } from "../../api/queries";
import { token } from "../../api/token";

export default function SignIn({ session }: { session: Api["Session"] }) {
  const [typed, setTyped] = useState("");
  const [remember, setRemember] = useState(false);
  const signIn = useMutation({
    async mutationFn(secret: string) {
      const headers = { Authorization: `Bearer ${secret}` };
      // A header cannot carry other characters, and no token has them.
      if (!/^[!-~]+$/.test(secret) || (await body(api.GET("/api/v1/session", { headers }))).sign_in_needed) {
        throw new Error("The service does not know this token.");
      }
      token.keep(secret, remember);
      await queryClient.resetQueries();
    },
  });

  return (
    <Paper maw={420} mx="auto" mt="10vh" p="xl">
      <title>Sign in · pqlab</title>
      <Title order={1} mb="sm">
        Sign in
      </Title>
      {session.accepts_tokens ? (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            signIn.mutate(typed.trim());
          }}
        >
          <Stack>
            <Text size="sm" c="dimmed">
              This lab asks for a token. Whoever runs it has the one that <Code>pqlab serve</Code> printed, or
              makes one with <Code>pqlab token</Code>.
            </Text>
            <PasswordInput
              label="Token"
              autoFocus
              autoComplete="current-password"
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
              error={signIn.error?.message}
              errorProps={{ role: "alert" }}
            />
            <Checkbox
              label="Remember on this device"
              checked={remember}
              onChange={(event) => setRemember(event.target.checked)}
            />
            <Button type="submit" loading={signIn.isPending}>
              Sign in
            </Button>
          </Stack>
        </form>
      ) : (
        <Text size="sm">
          This lab learns who you are from its sign-in proxy. Open it at the proxy’s address.
        </Text>
      )}
    </Paper>
  );
}
