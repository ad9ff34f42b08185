import type { ReactNode } from "react";

import { INK, type Look } from "./look";
import { FONT, FONT_SIZE } from "./text";

export function Canvas({
  width,
  height,
  label,
  children,
}: {
  width: number;
  height: number;
  label: string;
  children: ReactNode;
}) {
  return (
    <svg
      role="img"
      aria-label={label}
      width={width}
      height={height}
      viewBox={`0 0 ${width} ${height}`}
      fontFamily={FONT}
      fontSize={FONT_SIZE}
      color="#1b1f27"
      fill="currentColor"
    >
      {children}
    </svg>
  );
}

export const DOTTED = { stroke: "currentColor", strokeOpacity: 0.5, strokeDasharray: "2 3" };
export const GRID = { stroke: "currentColor", strokeOpacity: 0.1 };

interface AxisProps {
  ticks: { at: number; text: string }[];
  from: number;
  to: number;
  y: number;
  title: string[];
  centre?: number;
}

export function BottomAxis({ ticks, from, to, y, title, centre = (from + to) / 2 }: AxisProps) {
  return (
    <g {...INK.quiet} fill="currentColor" textAnchor="middle" fontSize={11}>
      <line x1={from} x2={to} y1={y} y2={y} stroke="currentColor" />
      {ticks.map(({ at, text }) => (
        <g key={at}>
          <line x1={at} x2={at} y1={y} y2={y + 4} stroke="currentColor" />
          <text x={at} y={y + 17}>
            {text}
          </text>
        </g>
      ))}
      {title.map((line, index) => (
        <text key={index} x={centre} y={y + 36 + 14 * index}>
          {line}
        </text>
      ))}
    </g>
  );
}

export const axisHeight = (title: string[]) => 28 + 14 * title.length;

const ring = (radius: number) =>
  `M${4 - radius} 4a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;
const RISING = "M-2 2l4-4M0 8l8-8M6 10l4-4";
const FALLING = "M-2 6l4 4M0 0l8 8M6-2l4 4";
const TILES: Record<string, string> = {
  ".": ring(0.5),
  o: ring(2),
  O: ring(3.2),
  "-": "M0 4h8",
  "|": "M4 0v8",
  "+": "M0 4h8M4 0v8",
  "/": RISING,
  "\\": FALLING,
  x: RISING + FALLING,
};

interface BarProps {
  id: string;
  look: Look;
  x: number;
  y: number;
  width: number;
  height: number;
}

export function HatchedBar({ id, look, ...box }: BarProps) {
  const tile = [...new Set(look.hatch)].map((sign) => TILES[sign]).join("");
  return (
    <>
      <rect {...box} fill={look.colour} rx={2} />
      {tile && (
        <>
          <pattern
            id={id}
            width={8}
            height={8}
            patternUnits="userSpaceOnUse"
            patternTransform={look.hatch.length > 2 ? "scale(0.6)" : undefined}
          >
            <path d={tile} fill="none" stroke="#222" strokeOpacity={0.6} strokeWidth={0.8} />
          </pattern>
          <rect {...box} fill={`url(#${id})`} rx={2} />
        </>
      )}
    </>
  );
}

export const Whisker = ({ from, to, y }: { from: number; to: number; y: number }) => (
  <path d={`M${from} ${y - 4}v8m0-4H${to}m0-4v8`} fill="none" stroke="currentColor" strokeWidth={1.3} />
);
