import { useCatalogue } from "../api/queries";

/** Okabe and Ito's colours, by the start of the algorithm's identifier, as in analysis/charts.py. */
const COLOURS: Record<string, string> = {
  rsa: "#999999",
  ec: "#56B4E9",
  ed: "#0072B2",
  "ml-dsa": "#E69F00",
  dilithium: "#F0E442",
  falcon: "#009E73",
  sphincs: "#D55E00",
};
const OTHER_COLOUR = "#CC79A7";

/** By the delivery's place in the catalogue. Both are those of analysis/charts.py; hatches are in Matplotlib's notation. */
const HATCHES = [
  "",
  "..",
  "oo",
  "--",
  "\\\\",
  "//",
  "||",
  "++",
  "xx",
  "...",
  "O",
  "\\|",
  "/|",
  "/-",
  "o-",
  "o|",
];
const DASHES = [
  "",
  "1 2",
  "6 2 1 2",
  "2 2",
  "8 3",
  "4 2",
  "8 2 1 2 1 2",
  "4 2 1 2",
  "1 1",
  "10 2 3 2",
  "3 4",
  "12 4",
  "1 5",
  "6 6",
  "12 2 1 2",
  "2 1 2 5",
];

export interface Subject {
  algorithm: string;
  delivery?: string;
}
export interface Look {
  colour: string;
  hatch: string;
  dash: string;
}

export const colourOf = (algorithm: string) =>
  Object.entries(COLOURS).find(([start]) => algorithm.startsWith(start))?.[1] ?? OTHER_COLOUR;

/** A colour per algorithm and a stroke per delivery, the same in every run. */
export function useLook(): (subject: Subject) => Look {
  const { deliveries } = useCatalogue();
  return ({ algorithm, delivery }) => {
    const place = Math.max(
      0,
      deliveries.findIndex(({ id }) => id === delivery),
    );
    return {
      colour: colourOf(algorithm),
      hatch: HATCHES[place % HATCHES.length]!,
      dash: DASHES[place % DASHES.length]!,
    };
  };
}

const NO_ALGORITHM = "#c3c8d0";

/** For a report's bars, where the hatch tells series apart. */
export const lookOfSeries = (algorithm: string, series: number): Look => ({
  colour: algorithm ? colourOf(algorithm) : NO_ALGORITHM,
  hatch: HATCHES[Math.max(0, series) % HATCHES.length]!,
  dash: "",
});

/** Attributes for a group's `currentColor`: its colour on paper, and a class by which the theme changes it. */
export const INK = {
  bad: { color: "#b92424", className: "tone-bad" },
  good: { color: "#17703a", className: "tone-good" },
  caution: { color: "#8a5400", className: "tone-caution" },
  quiet: { color: "#596170", className: "tone-quiet" },
  accent: { color: "#3b5bdb", className: "tone-accent" },
};
export const PAPER = { fill: "#fff", className: "paper" };
