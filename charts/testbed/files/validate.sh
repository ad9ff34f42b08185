#!/usr/bin/env bash
# validate.sh RESOLVER LEAF: succeeds if the resolver validates an answer and a denial from the leaf zone.
set -euo pipefail

resolver=$(getent ahostsv4 "$1")
printf '%s A\n' "test0.$2" "missing.$2" >queries
pqdns client --server "${resolver%% *}:53" --queries queries --output answers.jsonl --timeout-ms 60000 >/dev/null
cat answers.jsonl
for rcode in NOERROR NXDOMAIN; do
  grep "\"rcode\":\"$rcode\"" answers.jsonl | grep -q '"security":"secure"' || {
    echo "no secure $rcode" >&2
    exit 1
  }
done
