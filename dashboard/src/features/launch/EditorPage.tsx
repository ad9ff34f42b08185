import { Button, SimpleGrid, Stack, TagsInput, Textarea, TextInput } from "@mantine/core";
import { useSuspenseQuery } from "@tanstack/react-query";
import { useState } from "react";

import { ApiError } from "../../api/client";
import { save } from "../../api/download";
import { KindContext } from "../../api/kind";
import { presetsQuery, runQuery, useMayLaunch } from "../../api/queries";
import { Card, Page } from "../../ui/layout";
import { Loading, Notice } from "../../ui/states";
import { useUrl } from "../../ui/url";
import { type Draft, type Editor, problemAt, useDraft } from "./draft";
import { Files } from "./Files";
import { useEndedUploads } from "./fileSettings";
import type { Form } from "./form";
import { KindSelect } from "./KindSelect";
import { Matrix } from "./Matrix";
import { Plan } from "./Plan";
import { Settings } from "./Settings";
import { dropUploads } from "./uploads";
import { ViewersNotice } from "./ViewersNotice";
import { YamlEditor } from "./YamlEditor";

const BLANK: Draft = { source: { document: { name: "untitled" } }, files: {}, tags: [] };

function Head({ editor, form }: { editor: Editor; form: Form }) {
  const field = (key: "name" | "description" | "repetitions" | "seed") => ({
    value: form[key] ?? "",
    error: problemAt(editor, key),
    onChange: (event: { target: { value: string } }) => editor.editForm({ [key]: event.target.value }),
  });
  return (
    <Card title="Experiment">
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <TextInput label="Name" {...field("name")} />
        <TagsInput
          label="Tags"
          maxTags={20}
          value={editor.tags}
          onChange={(tags) => editor.change({ tags })}
        />
      </SimpleGrid>
      <KindSelect editor={editor} form={form} />
      <Textarea label="Question" autosize {...field("description")} />
      <SimpleGrid cols={2}>
        <TextInput
          label="Repetitions"
          placeholder="1"
          inputMode="numeric"
          description="Two or more give each figure an interval."
          {...field("repetitions")}
        />
        <TextInput
          label="Seed"
          placeholder="1"
          inputMode="numeric"
          description="Settles the order of trials, and whatever is drawn at random."
          {...field("seed")}
        />
      </SimpleGrid>
    </Card>
  );
}

function Editing({ name, about, start }: { name: string; about: string; start: Draft }) {
  const editor = useDraft(`pqlab.draft.${name}`, start);
  const { form, yaml, check } = editor;
  useEndedUploads(editor);
  // The fields hold entries of their own, which go with the rest.
  const [discards, setDiscards] = useState(0);
  function discard() {
    dropUploads(editor.key);
    editor.discard();
    setDiscards(discards + 1);
  }
  return (
    <Page
      title="New run"
      about={about}
      actions={
        editor.isEdited && (
          <Button variant="default" onClick={discard}>
            Discard changes
          </Button>
        )
      }
    >
      <div className="editor">
        <fieldset key={discards} disabled={editor.formLags}>
          <Stack>
            {form ? (
              <KindContext value={form.kind}>
                <Head editor={editor} form={form} />
                <Matrix editor={editor} form={form} />
                <Settings editor={editor} form={form} />
              </KindContext>
            ) : check.isPending ? (
              <Loading />
            ) : (
              <Notice tone="quiet">
                The form cannot show this YAML. It returns once the YAML is mended.
              </Notice>
            )}
            <Files editor={editor} />
          </Stack>
        </fieldset>
        <Stack>
          <Plan editor={editor} />
          <Card
            title="YAML"
            about="The same experiment, as pqlab run reads it. Edit either side. F8 goes to the next problem."
            actions={
              <Button
                variant="default"
                size="xs"
                disabled={"document" in editor.source && !editor.inStep}
                onClick={() => save(new Blob([yaml ?? ""]), "experiment.yaml")}
              >
                Save
              </Button>
            }
          >
            {yaml === undefined ? (
              !check.error && <Loading />
            ) : (
              <YamlEditor
                text={yaml}
                problems={editor.inStep ? editor.result?.problems : undefined}
                onChange={editor.editYaml}
                onFocusChange={editor.setIsInYaml}
              />
            )}
          </Card>
        </Stack>
      </div>
    </Page>
  );
}

function FromPreset({ id }: { id: string }) {
  const preset = useSuspenseQuery(presetsQuery).data.find((each) => each.id === id);
  if (!preset) throw new ApiError(`there is no preset ${id}`, 404);
  const start = { source: { yaml: preset.yaml }, files: preset.files, tags: [] };
  return <Editing name={`preset.${id}`} about={`From the preset ${preset.name}.`} start={start} />;
}

function FromRun({ id }: { id: string }) {
  const { name, yaml, files, tags } = useSuspenseQuery(runQuery(id)).data;
  return (
    <Editing name={`run.${id}`} about={`From the run ${name}.`} start={{ source: { yaml }, files, tags }} />
  );
}

export default function EditorPage() {
  const [params] = useUrl();
  const [preset, run] = [params.get("preset"), params.get("from")];
  if (!useMayLaunch()) return <ViewersNotice />;
  if (preset) return <FromPreset key={preset} id={preset} />;
  if (run) return <FromRun key={run} id={run} />;
  return <Editing name="blank" about="An empty field takes the default that it shows." start={BLANK} />;
}
