import { CloseButton, FileInput, Loader, MultiSelect, Select, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Upload } from "lucide-react";
import { type ComponentType, useRef } from "react";

import { type Api, api, body, fileBody } from "../../api/client";
import { useCatalogue } from "../../api/queries";
import { figure } from "../../ui/format";
import { Caption } from "../../ui/layout";
import { useChoices } from "./choices";
import { type Editor, type Form, problemAt, without } from "./draft";

export interface FieldProps {
  setting: Api["Setting"];
  editor: Editor;
  form: Form;
}

function bind({ setting, editor, form }: FieldProps) {
  return {
    value: form.settings[setting.key] ?? "",
    set: (value: string | null, files?: Record<string, string>) =>
      editor.editForm(
        {
          settings: value ? { ...form.settings, [setting.key]: value } : without(form.settings, setting.key),
        },
        files,
      ),
    frame: {
      label: setting.label,
      description: setting.description,
      error: problemAt(editor, setting.key),
      name: setting.key,
    },
  };
}

/** The field shows the unit, so a bare number is in that unit. An integer's unit is never written. */
export const withUnit = (text: string, { kind, unit }: Api["Setting"]) =>
  kind !== "integer" && unit && /^\d[\d.,]*$/.test(text) ? text + unit : text;

function withoutUnit(text: string, setting: Api["Setting"]) {
  const number = setting.unit && text.endsWith(setting.unit) ? text.slice(0, -setting.unit.length) : text;
  return withUnit(number, setting) === text ? number : text;
}

function TextField(props: FieldProps) {
  const { setting } = props;
  const { value, set, frame } = bind(props);
  const shown = withoutUnit(value, setting);
  const unit = /^[\d.,]*$/.test(shown || withoutUnit(setting.default ?? "", setting)) && setting.unit;
  return (
    <TextInput
      {...frame}
      value={shown}
      placeholder={withoutUnit(setting.default ?? "", setting)}
      autoComplete="off"
      onChange={(event) => set(withUnit(event.target.value, setting))}
      rightSection={unit && <Caption>{unit === "Mbit" ? "Mbit/s" : unit}</Caption>}
      rightSectionWidth={unit ? 30 + 6 * unit.length : undefined}
    />
  );
}

function ChoiceField(props: FieldProps) {
  const { value, set, frame } = bind(props);
  return (
    <Select
      {...frame}
      {...useChoices(props.setting, props.editor)}
      value={value || null}
      onChange={(chosen) => set(chosen)}
      placeholder={props.setting.default ?? (props.setting.group.includes(".") ? "as above" : "not set")}
      clearable
      clearButtonProps={{ "aria-label": `Clear ${frame.label}` }}
    />
  );
}

/** The service lists the word for the empty set first, and joins the others with `+`. */
function SetField(props: FieldProps) {
  const { value, set, frame } = bind(props);
  const [empty, ...members] = props.setting.choices ?? [];
  function change(chosen: string[]) {
    set(
      chosen.at(-1) === empty ? (empty ?? null) : members.filter((each) => chosen.includes(each)).join("+"),
    );
  }
  return (
    <MultiSelect
      {...frame}
      {...useChoices(props.setting, props.editor)}
      value={value.split(/[\s,+]+/).filter(Boolean)}
      onChange={change}
      searchable
      placeholder={value ? undefined : (props.setting.default ?? "as above")}
    />
  );
}

export function useUpload() {
  const limit = useCatalogue().limits.upload_bytes;
  // A browser reports no change when a mended file is chosen again, unless its input was cleared.
  const resetRef = useRef<() => void>(null);
  const upload = useMutation({
    onSettled: () => resetRef.current?.(),
    async mutationFn(file: File) {
      if (file.size > limit)
        throw new Error(`${file.name} has ${figure(file.size)} bytes; the limit is ${figure(limit)}`);
      const upload = await body(
        api.POST("/api/v1/uploads", { params: { query: { name: file.name } }, ...fileBody(file) }),
      );
      return upload.id;
    },
  });
  return { upload, resetRef };
}

function FileField(props: FieldProps) {
  const { value, set, frame } = bind(props);
  const { editor, form, setting } = props;
  const { upload, resetRef } = useUpload();
  // The file that this field gives up goes with it, unless the form names it elsewhere.
  const elsewhere = JSON.stringify([without(form.settings, setting.key), form.matrix, form.cases]);
  const otherFiles = elsewhere.includes(JSON.stringify(value)) ? editor.files : without(editor.files, value);
  function choose(file: File | null) {
    if (!file) return;
    upload.mutate(file, {
      onSuccess(id) {
        // Another setting may name a different file that is called the same.
        const taken =
          Object.values(without(form.settings, setting.key)).includes(file.name) &&
          editor.files[file.name] !== id;
        const name = taken ? `${id.slice(0, 8)}-${file.name}` : file.name;
        set(name, { ...otherFiles, [name]: id });
      },
    });
  }
  return (
    <FileInput
      {...frame}
      error={upload.error?.message ?? frame.error}
      value={value ? new File([], value) : null}
      onChange={choose}
      resetRef={resetRef}
      placeholder="Upload a file"
      leftSection={upload.isPending ? <Loader size={14} /> : <Upload size={15} />}
      rightSectionPointerEvents="all"
      rightSection={
        value && (
          <CloseButton size="sm" aria-label={`Remove ${value}`} onClick={() => set(null, otherFiles)} />
        )
      }
    />
  );
}

/** The input for each kind of setting. A mapping is written in the YAML. */
export const FIELDS: Record<Api["Setting"]["kind"], ComponentType<FieldProps> | null> = {
  choice: ChoiceField,
  boolean: ChoiceField,
  integer: TextField,
  number: TextField,
  duration: TextField,
  rate: TextField,
  share: TextField,
  text: TextField,
  file: FileField,
  set: SetField,
  mapping: null,
};
