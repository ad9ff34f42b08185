import type { Api } from "../../api/client";
import { figure } from "../../ui/format";

type Trace = Api["Trace"];
type TracePacket = Api["TracePacket"];
export interface Packet extends TracePacket {
  label: string;
  repeated: boolean;
  /** An acknowledgement or a close: on the wire, but nothing waits for it. */
  incidental: boolean;
}

const AGAIN = ", again";

/** From the host that sent first, outwards along the links. Of two linked hosts, the earlier is the one that asks. */
export function hostsOf({ packets }: Trace) {
  const hosts = new Set(packets.slice(0, 1).map(({ from }) => from));
  // A set's iterator also visits what is added meanwhile.
  for (const host of hosts) {
    for (const { from, to } of packets) if (from === host || to === host) hosts.add(from).add(to);
  }
  return [...new Set([...hosts, ...packets.flatMap(({ from, to }) => [from, to])])];
}

function tcpLabel(packet: TracePacket, request: boolean) {
  const has = (flag: string) => packet.tcp_flags.includes(flag);
  if (has("S")) return has("A") ? "SYN-ACK" : "SYN";
  if (packet.payload_bytes) return request ? "TCP query" : "TCP reply";
  return has("R") ? "RST" : has("F") ? "FIN" : "ACK";
}

/** Names each packet. A datagram takes its name from the DNS message of its size that the sidecar logged next. */
export function describePackets(trace: Trace): Packet[] {
  const unmatched = trace.exchanges.map(({ messages }) =>
    messages.filter(({ protocol }) => protocol === "udp"),
  );

  function datagramLabel(packet: TracePacket, request: boolean) {
    if (packet.is_copy) return "copy";
    if (packet.exchange === null) return request ? `${trace.type} query` : (trace.rcode ?? "reply");
    const [exchange, messages] = [trace.exchanges[packet.exchange], unmatched[packet.exchange] ?? []];
    if (!request) {
      const carriedOnByTcp =
        exchange?.delivery === "tcp-fallback" && exchange.used && exchange.answer_bytes !== null;
      return carriedOnByTcp ? "truncated reply" : "reply";
    }
    const place = messages.findIndex(
      ({ direction, bytes }) => direction === "sent" && bytes === packet.payload_bytes,
    );
    const label = place < 0 ? "query" : messages.splice(place, 1)[0]!.label;
    return label.replace(/^query/, `${exchange?.type ?? ""} query`);
  }

  const hosts = hostsOf(trace);
  return trace.packets.map((packet) => {
    const request = hosts.indexOf(packet.from) < hosts.indexOf(packet.to);
    const label =
      packet.protocol === "tcp"
        ? tcpLabel(packet, request)
        : packet.protocol === "udp"
          ? datagramLabel(packet, request)
          : packet.protocol.toUpperCase();
    return {
      ...packet,
      label: label.replace(AGAIN, ""),
      repeated: Boolean(packet.repeated_segment) || label.endsWith(AGAIN),
      incidental: ["ACK", "FIN", "RST"].includes(label),
    };
  });
}

interface Burst {
  first: Packet;
  packets: Packet[];
}

/** Packets between the same two hosts that leave too close together to be labelled apart. */
export function burstsOf(packets: Packet[], withinMs: number) {
  const bursts: Burst[] = [];
  const latest = new Map<string, Burst>();
  for (const packet of packets) {
    const key = `${packet.from} ${packet.to}`;
    const open = latest.get(key);
    if (open && packet.sent_ms - open.first.sent_ms < withinMs && packet.round_trip === open.first.round_trip)
      open.packets.push(packet);
    else latest.set(key, bursts[bursts.push({ first: packet, packets: [packet] }) - 1]!);
  }
  return bursts;
}

export function burstText({ first, packets }: Burst) {
  const bytes = `${figure(packets.reduce((sum, packet) => sum + packet.bytes, 0))} B`;
  const lost = packets.filter(({ fate }) => fate !== "delivered").length;
  const blocked = packets.find(({ fate }) => fate.startsWith("blocked"));
  const loss = packets.length > 1 ? `${lost} ${blocked?.fate ?? "lost"}` : first.fate;
  const again = packets.some(({ repeated }) => repeated);
  return {
    words: `${first.label}${packets.length > 1 ? `, ${packets.length} packets` : ""}, ${bytes}`,
    trouble: [again && "sent again", lost && loss].filter(Boolean).join(", "),
    lost,
  };
}
