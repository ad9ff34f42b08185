import { SimpleGrid } from "@mantine/core";

import type { Api } from "../../api/client";
import { useCatalogue } from "../../api/queries";
import { Chart } from "../../charts/Chart";
import { type Column, TableCard } from "../../ui/DataTable";
import { figure } from "../../ui/format";
import { Card, Facts, Page } from "../../ui/layout";

type Scheme = Api["Algorithm"] | Api["Kem"];

const STANDINGS: Record<string, string> = {
  classical: "Broken by a large quantum computer.",
  standard: "FIPS 203, 204 or 205.",
  selected: "Chosen by NIST. This is the submission, not a final standard.",
  superseded: "The forerunner of a FIPS standard, with which it does not interoperate.",
  "round2-candidate": "The round-2 parameters of NIST’s additional call for signatures.",
  "round3-candidate": "The round-3 parameters of that call. SQIsign’s code is unaudited.",
  draft: "Merkle Tree Ladder mode, proposed at the IETF, in a format whose details are pqlab’s.",
};

const schemeColumns = <Row extends Scheme>(size: Column<Row>): Column<Row>[] => [
  { head: "Identifier", show: ({ id }) => <code>{id}</code> },
  { head: "Standing", value: ({ standing }) => standing },
  { head: "Number", kind: "number", value: ({ number }) => number },
  { head: "NIST level", kind: "number", value: ({ level }) => level },
  { head: "Public key (B)", kind: "number", value: (row) => row.public_key_bytes },
  size,
];

const Sizes = ({ title, id }: { title: string; id: Api["AlgorithmChart"] }) => (
  <Chart
    title={title}
    path="/api/v1/catalogue/charts/{chart_id}"
    params={{ path: { chart_id: id } }}
    follows={["catalogue"]}
  />
);

function Ladders() {
  const rows = useCatalogue().algorithms.flatMap(({ name, ladder }) => (ladder ? [{ name, ...ladder }] : []));
  return (
    <TableCard
      title="Merkle Tree Ladder mode"
      about="A signature is a path of s siblings, at most log₂ of the zone’s RRsets. A full one adds the signed ladder of r rungs, which a resolver needs once."
      rows={rows}
      columns={[
        { head: "Algorithm", value: ({ name }) => name },
        {
          head: "Condensed signature (B)",
          value: (row) => `${row.condensed_bytes} + ${row.sibling_bytes}s`,
        },
        {
          head: "Full signature (B)",
          value: (row) => `${figure(row.full_bytes)} + ${row.sibling_bytes}s + ${row.rung_bytes}r`,
        },
      ]}
    />
  );
}

export default function AlgorithmsPage() {
  const { algorithms, kems, deliveries } = useCatalogue();
  return (
    <Page
      title="Algorithms"
      about="Sizes are as DNS records hold them. A whole answer must fit 1,232 bytes to travel in one ordinary datagram."
    >
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Sizes title="Signature size" id="signature-sizes" />
        <Sizes title="Public key size" id="public-key-sizes" />
      </SimpleGrid>
      <TableCard
        title="Signature algorithms"
        about="Numbers up to 18 are IANA’s. Those from 100 are unassigned, and pqlab’s own choice."
        rows={algorithms}
        columns={[
          { head: "Algorithm", value: ({ name }) => name },
          ...schemeColumns<Api["Algorithm"]>({
            head: "Signature (B)",
            kind: "number",
            value: (row) => row.signature_bytes,
            show: ({ signature_bytes }) => (signature_bytes === null ? "varies" : figure(signature_bytes)),
          }),
        ]}
      />
      <Ladders />
      <TableCard
        title="Key encapsulation"
        about="For deliveries that replace signatures with MACs."
        rows={kems}
        columns={[
          { head: "KEM", value: ({ name }) => name },
          ...schemeColumns<Api["Kem"]>({
            head: "Ciphertext (B)",
            kind: "number",
            value: (row) => row.ciphertext_bytes,
          }),
        ]}
      />
      <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: "start" }}>
        <Card title="Deliveries">
          <Facts of={Object.fromEntries(deliveries.map(({ id, summary }) => [id, summary]))} />
        </Card>
        <Card title="Standing">
          <Facts of={STANDINGS} />
        </Card>
      </SimpleGrid>
    </Page>
  );
}
