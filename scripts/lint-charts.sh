#!/usr/bin/env bash
# Lints both Helm charts, with the values that switch their templates on. Installs Helm if it is missing.
set -euo pipefail
# shellcheck source=scripts/kind-tools.sh
source "$(dirname "$0")/kind-tools.sh"
cd "$root"

if ! at_least 4.0 helm version --short && command -v micromamba >/dev/null; then
  echo "Installing Helm into $cache/toolchains" >&2
  micromamba create -q -y -r "$cache/micromamba" -p "$cache/toolchains/helm" -c conda-forge kubernetes-helm=4 >&2
  PATH=$cache/toolchains/helm/bin:$PATH
fi
need_tools helm

lint() { helm lint --strict --quiet --kube-version "$kubectl_version" "$@"; }
lint charts/testbed charts/pqlab
lint charts/testbed --set shaper=chaos-mesh,chaos.enabled=true,metrics.enabled=true
lint charts/pqlab --set ingress.enabled=true,ingress.host=lab.example,ingress.grafanaHost=grafana.example
lint charts/pqlab --values charts/pqlab/values-shared.yaml --set testbed.podSecurity=restricted
