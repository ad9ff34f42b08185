{{/* The testbed's hosts and links. Each template here gives JSON. */}}

{{/* From the root down, with the defaults filled in. The addresses are those in the zones (RFC 5737). */}}
{{- define "testbed.zones" -}}
{{- $zones := list -}}
{{- range $index, $level := list "root" "tld" "leaf" -}}
  {{- with and (not $.Values.runner.preflight) (not $.Values.job.enabled) (get $.Values.zones $level) -}}
    {{- $zone := dict "level" $level "address" (printf "192.0.2.%d" (add1 $index)) -}}
    {{- $zone = mergeOverwrite $zone (pick $.Values "algorithm" "delivery" "keyDelivery" "signing") . -}}
    {{- $_ := set $zone "kem" (ternary $.Values.kem "" (eq $zone.delivery "sl-dnssec")) -}}
    {{- $_ := set $zone "maxUdpSize" (ternary 65507 $.Values.maxUdpSize (has $zone.delivery (list "udp" "atr"))) -}}
    {{- if not $.Values.runner.enabled -}}
      {{- $_ := set $zone "keyServer" (eq $zone.keyDelivery "http") -}}
    {{- end -}}
    {{- $zones = append $zones $zone -}}
  {{- end -}}
{{- end -}}
{{- toJson $zones -}}
{{- end -}}

{{/* Every link has the resolver at one end, and is named after the role at the other. */}}
{{- define "testbed.links" -}}
{{- $links := list -}}
{{- range $index := until (ternary 0 (int .Values.clients) .Values.job.enabled) -}}
  {{- $name := ternary "client" (printf "client-%d" $index) (eq $index 0) -}}
  {{- $own := dict "name" $name "asker" $name "server" "resolver" "loss" 0 "mss" 0 -}}
  {{- $links = append $links (mergeOverwrite (deepCopy $.Values.link) $own (default dict $.Values.links.client)) -}}
{{- end -}}
{{- range include "testbed.zones" . | fromJsonArray -}}
  {{- $own := dict "name" .level "asker" "resolver" "server" .level "mss" $.Values.tcp.mss -}}
  {{- $links = append $links (mergeOverwrite (deepCopy $.Values.link) $own (default dict (get $.Values.links .level))) -}}
{{- end -}}
{{- range $links -}}
  {{- if and .builtin (ne $.Values.shaper "builtin") -}}
    {{- fail (printf "the %s link has settings under builtin, which need shaper: builtin" .name) -}}
  {{- end -}}
{{- end -}}
{{- toJson $links -}}
{{- end -}}

{{/* What `pqdns link` does in a role's pod: shape, observe, or nothing. Takes `root` and `role`; gives a word. */}}
{{- define "testbed.linkMode" -}}
{{- $values := .root.Values -}}
{{- if eq $values.podSecurity "restricted" -}}
  {{- if eq $values.shaper "builtin" -}}
    {{- fail "the built-in shaper needs NET_ADMIN and NET_RAW; with podSecurity=restricted, set shaper to chaos-mesh or none" -}}
  {{- end -}}
{{- else if ne $values.shaper "builtin" -}}
  observe
{{- else if eq .role "resolver" -}}
  shape
{{- end -}}
{{- end -}}

{{/* The configuration of `pqdns link`. Takes `root` and `role`. */}}
{{- define "testbed.linkConfig" -}}
{{- $shapes := eq (include "testbed.linkMode" .) "shape" -}}
{{- $links := list -}}
{{- range include "testbed.links" .root | fromJsonArray -}}
  {{- if has $.role (list .asker .server) -}}
    {{- $link := dict "name" .name "delay_us" 0 "mtu" .mtu "seed" .seed -}}
    {{- $_ := set $link "asker" (dict "interface" (printf "%s-a" .name) "address" (printf "@%s@" .asker)) -}}
    {{- $_ := set $link "server" (dict "interface" (printf "%s-s" .name) "address" (printf "@%s@" .server)) -}}
    {{- if $shapes -}}
      {{- $impairment := merge (dict "delay_us" .delayUs "jitter_us" .jitterUs "loss" .loss) (default dict .builtin) -}}
      {{- $link = mergeOverwrite $link $impairment (ternary (dict "rate_bps" .rateBps) dict (not (empty .rateBps))) -}}
    {{- end -}}
    {{- $links = append $links $link -}}
  {{- end -}}
{{- end -}}
{{- $config := dict "packet_log" "packets.csv" "links" $links "observe" (not $shapes) -}}
{{- if $shapes -}}
  {{- $_ := set $config "pod" (dict "interface" "eth0" "address" "@resolver@") -}}
{{- end -}}
{{- if and .root.Values.runner.enabled (eq .role "resolver") -}}
  {{- $_ := set $config "settle" (dict "socket" "link.sock" "quiet_us" (int .root.Values.runner.quietUs)) -}}
{{- end -}}
{{- if and .root.Values.pcap (eq .role "resolver") -}}
  {{- $_ := set $config "pcap" "packets.pcap" -}}
{{- end -}}
{{- toJson $config -}}
{{- end -}}

{{- define "testbed.resolverSidecarConfig" -}}
{{- $book := list -}}
{{- range include "testbed.zones" . | fromJsonArray -}}
  {{- $entry := dict "address" .address "host" (printf "@%s@:53" .level) "delivery" .delivery -}}
  {{- if .keyServer }}{{ $_ := set $entry "web" (printf "@%s@:80" .level) }}{{ end -}}
  {{- $book = append $book $entry -}}
{{- end -}}
{{- $config := dict "channel" "sidecar.sock" "address_book" $book "max_udp_size" .Values.maxUdpSize -}}
{{- toJson (mergeOverwrite $config .Values.resolverSidecar) -}}
{{- end -}}
