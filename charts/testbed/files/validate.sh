#!/usr/bin/env bash
# validate.sh QUERIES: succeeds if the resolver validates an answer and a denial among them.
set -euo pipefail

resolver=$(sed -n 's/^resolver //p' addresses)
pqdns client --server "$resolver:53" --queries "$1" --output answers.jsonl --timeout-ms 60000 >/dev/null
cat answers.jsonl
for rcode in NOERROR NXDOMAIN; do
  grep "\"rcode\":\"$rcode\"" answers.jsonl | grep -q '"security":"secure"' || {
    echo "no secure $rcode" >&2
    exit 1
  }
done
