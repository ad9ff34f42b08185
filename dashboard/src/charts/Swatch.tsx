import { colourOf } from "./look";

export const Swatch = ({ algorithm }: { algorithm: string }) => (
  <span
    style={{
      display: "inline-block",
      width: 10,
      height: 10,
      marginRight: 7,
      borderRadius: 3,
      background: colourOf(algorithm),
    }}
  />
);
