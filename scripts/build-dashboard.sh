#!/usr/bin/env bash
# Builds the dashboard into the pqlab package, where `pqlab serve` finds it.
#
#   client     writes the API's types from the service's OpenAPI schema
#   lint       fails on stale types, and runs prettier, tsc, eslint and dependency-cruiser
#   format     runs prettier
set -euo pipefail
# shellcheck source=scripts/env.sh
source "$(dirname "$0")/env.sh"
cd "$root/dashboard"

if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
  echo "Installing npm packages" >&2
  npm ci --prefer-offline --ignore-scripts --loglevel error >&2
  touch node_modules/.package-lock.json
fi

client=src/api/schema.ts
types() { "$root/build/bin/pqlab" openapi | node_modules/.bin/openapi-typescript --default-non-nullable=false; }

case ${1:-build} in
build)
  echo "Building the dashboard" >&2
  npm run --silent build -- --logLevel warn
  ;;
client) fresh=$(types) && echo "$fresh" >$client ;;
lint)
  fresh=$(types)
  if [ "$fresh" != "$(cat $client)" ]; then
    echo "dashboard/$client is stale; run scripts/build-dashboard.sh client" >&2
    exit 1
  fi
  npm run --silent lint
  ;;
format) npm run --silent format ;;
*) echo "build-dashboard.sh: unknown job $1" >&2 && exit 2 ;;
esac
