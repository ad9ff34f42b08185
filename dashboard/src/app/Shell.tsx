import {
  ActionIcon,
  Button,
  Group,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Moon, Sun } from "lucide-react";
import { lazy, Suspense, useEffect } from "react";
import { Link, NavLink, Outlet, ScrollRestoration, useMatches, useNavigation } from "react-router";

import { catalogueQuery, queryClient, sessionQuery } from "../api/queries";
import { token } from "../api/token";
import { signOut } from "../api/user";
import { Failure, Loading } from "../ui/states";

const SignIn = lazy(() => import("../features/access/SignIn"));
const SECTIONS = {
  launch: "Launch",
  runs: "Runs",
  compare: "Compare",
  papers: "Papers",
  algorithms: "Algorithms",
};

function ThemeButton() {
  const other =
    useComputedColorScheme("light", { getInitialValueInEffect: false }) === "dark" ? "light" : "dark";
  const { setColorScheme } = useMantineColorScheme();
  return (
    <ActionIcon
      variant="default"
      size={30}
      aria-label={`Use the ${other} theme`}
      onClick={() => setColorScheme(other)}
    >
      {other === "dark" ? <Moon size={16} /> : <Sun size={16} />}
    </ActionIcon>
  );
}

export function Shell() {
  const { data: session, error, refetch } = useQuery(sessionQuery);
  const fetching = useNavigation().state === "loading";
  const match = useMatches().at(-1);
  const admitted = session?.sign_in_needed === false;
  useEffect(() => {
    if (admitted) void queryClient.prefetchQuery(catalogueQuery);
  }, [admitted]);

  return (
    <>
      <header className="bar">
        {fetching && <div className="fetching" role="status" aria-label="Loading" />}
        <a className="skip" href="#main">
          Skip to the content
        </a>
        <div className="column">
          <Link to="/" className="brand">
            <img src="/icon.svg" alt="" width={24} height={24} />
            pqlab
          </Link>
          {admitted && (
            <nav className="tabs" aria-label="Sections">
              {Object.entries(SECTIONS).map(([path, label]) => (
                <NavLink key={path} to={`/${path}`}>
                  {label}
                </NavLink>
              ))}
            </nav>
          )}
          <Group ml="auto" gap="xs" wrap="nowrap">
            {admitted && session.user !== "local" && (
              <Text size="sm" c="dimmed" truncate maw="25vw">
                {session.user} · {session.role}
              </Text>
            )}
            {admitted && token.read() && (
              <Button variant="default" size="xs" onClick={signOut}>
                Sign out
              </Button>
            )}
            <ThemeButton />
          </Group>
        </div>
      </header>
      <main id="main" className="column" tabIndex={-1}>
        {/* A new key shows the fallback at once; React would otherwise keep the last page until the data came. */}
        <Suspense key={`${match?.id} ${match?.params.id}`} fallback={<Loading />}>
          {admitted ? (
            <Outlet />
          ) : session ? (
            <SignIn session={session} />
          ) : error ? (
            <Failure error={error} retry={refetch} />
          ) : (
            <Loading />
          )}
        </Suspense>
      </main>
      <ScrollRestoration />
    </>
  );
}
