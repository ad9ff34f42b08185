import { NativeSelect, type NativeSelectProps } from "@mantine/core";

import { useUrl } from "./url";

interface Props extends NativeSelectProps {
  param: string;
  /** It changes which rows there are, so a choice goes back to their first page. */
  resetsPage?: boolean;
}

/** Writes its choice to one parameter of the URL. */
export function UrlSelect({ param, resetsPage, ...props }: Props) {
  const [, change] = useUrl();
  return (
    <NativeSelect
      {...props}
      onChange={(event) => change({ [param]: event.target.value, ...(resetsPage && { page: null }) })}
    />
  );
}
