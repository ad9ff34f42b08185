{{/* Each takes the chart's context. */}}

{{/* Whether pqlab drives the pods. Otherwise the chart stands by itself, and its signer tells them what to run. */}}
{{- define "testbed.isDriven" -}}
{{- if or .Values.plan .Values.job.enabled }}true{{ end -}}
{{- end -}}

{{/* The hosts and links, as JSON. */}}
{{- define "testbed.plan" -}}
{{- $plan := dict "hosts" list "links" list -}}
{{- if .Values.plan -}}
  {{- $plan = .Values.plan -}}
{{- else if not .Values.job.enabled -}}
  {{- /* A part may name a value that it `needs`, and one that says how many `copies` it has. */ -}}
  {{- range $kind, $parts := .Files.Get "files/default-plan.yaml" | fromYaml -}}
    {{- range $part := $parts -}}
      {{- if or (not .needs) (index $.Values (first .needs) (last .needs)) -}}
        {{- range $index := until (int (default 1 (get $.Values (default "" .copies)))) -}}
          {{- $copy := set (deepCopy $part) "name" (ternary $part.name (printf "%s-%d" $part.name $index) (eq $index 0)) -}}
          {{- if eq $kind "links" -}}
            {{- $copy = mergeOverwrite (deepCopy $.Values.link) $copy (default dict (get $.Values.links $part.label)) -}}
            {{- if $part.copies }}{{ $_ := set $copy "asker" $copy.name }}{{ end -}}
            {{- if and $copy.builtin (ne $.Values.shaper "builtin") -}}
              {{- fail (printf "the %s link has settings under builtin, which need shaper: builtin" $copy.name) -}}
            {{- end -}}
          {{- end -}}
          {{- $_ := set $plan $kind (append (get $plan $kind) $copy) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $plan -}}
{{- end -}}

{{/* Whether `pqdns link` shapes or observes in a pod. Takes `root` and `host`. */}}
{{- define "testbed.hasTap" -}}
{{- $values := .root.Values -}}
{{- if ne $values.podSecurity "restricted" -}}
  {{- if or .host.near (ne $values.shaper "builtin") (include "testbed.isDriven" .root) }}true{{ end -}}
{{- else if eq $values.shaper "builtin" -}}
  {{- fail "the built-in shaper needs NET_ADMIN and NET_RAW; with podSecurity=restricted, set shaper to chaos-mesh or none" -}}
{{- end -}}
{{- end -}}
