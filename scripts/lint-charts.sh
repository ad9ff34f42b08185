#!/usr/bin/env bash
# Lints both Helm charts, with the values that switch their templates on. Installs Helm if it is missing.
set -euo pipefail
# shellcheck source=scripts/helm.sh
source "$(dirname "$0")/helm.sh"
cd "$root"

lint() { helm lint --strict --quiet --kube-version "$kubernetes_version" "$@"; }
lint charts/testbed charts/pqlab
lint charts/testbed --set shaper=chaos-mesh,chaos.enabled=true,metrics.enabled=true
lint charts/pqlab --set ingress.enabled=true,ingress.host=lab.example,ingress.grafanaHost=grafana.example
lint charts/pqlab --values charts/pqlab/values-shared.yaml --set testbed.podSecurity=restricted
