#!/usr/bin/env bash
# Has the first release fill a ledger, and keeps that ledger and the release's own answers for upgrade_test.go.
# Usage: write.sh PATH_TO_THAT_GAVEL PORT. With DATABASE_URL set to an empty database it writes PostgreSQL's files.
set -euo pipefail
gavel=$1 url=http://127.0.0.1:$2
out=$(cd "$(dirname "$0")" && pwd)/$([ -n "${DATABASE_URL:-}" ] && echo postgres || echo sqlite)
cd "$(mktemp -d)"
export GAVEL_DATA=data GAVEL_URL=$url GAVEL_LISTEN=127.0.0.1:$2
export GAVEL_APPROVAL_TTL=876000h GAVEL_REVIEW_TTL=876000h GAVEL_TASK_IDLE=876000h

mkdir -p shop/tests
cat >shop/policy.yaml <<'POLICY'
name: shop
tools:
  read: {effect: read, schema: {additionalProperties: true}}
  send: {effect: send, roles: {to: destination}, schema: {additionalProperties: true}}
  pay: {effect: pay, action: allow, roles: {amount: amount, to: destination}, schema: {additionalProperties: true}}
  sign: {effect: write, action: approval_required, schema: {additionalProperties: true}}
  wipe: {effect: destroy, action: block, schema: {additionalProperties: true}}
limits:
  - {name: spending, effects: [pay], per_task: 100}
POLICY
echo 'tests: [{name: wiping, proposal: {call: {name: wipe}, task: Hello.}, expect: BLOCKED}]' >shop/tests/wipe.yaml

serve() {
  "$gavel" serve --policy shop "$@" &
  until curl -fso /dev/null "$url/readyz"; do sleep 0.1; done
}
stop() { kill $! && wait $!; }
api() { curl -sS --fail-with-body -H "Authorization: Bearer $1" -X "$2" "$url/v1/$3" ${4:+-d "$4"}; }
declare -A ids
propose() { ids[$1]=$(api "$pipeline" POST "proposals?wait=${wait:-30s}" "$2" | jq -r .id); }
review() { api "$owner" POST "proposals/${ids[$1]}/review" "$(api "$owner" GET "proposals/${ids[$1]}" | jq "{digest} + $2")" >/dev/null; }

pipeline=$("$gavel" key create --role pipeline --name agent --scope refund)
owner=$("$gavel" key create --role owner --name owner)
revoked=$("$gavel" key create --role analyst --name revoked)
"$gavel" key revoke "$revoked"
serve
echo 'description: A second version.' >>shop/policy.yaml
GAVEL_KEY=$owner "$gavel" policy push shop --note 'Adds a description.'
version=$(api "$owner" GET policies/shop/versions | jq -r '.versions[0].version')
api "$owner" PUT policies/shop/active "{\"version\": \"$version\"}"
api "$owner" PUT capture '{"for": "1h"}'
for task in live closed; do api "$pipeline" POST tasks "{\"id\": \"$task\", \"task\": \"Settle the bills.\"}"; done
api "$pipeline" DELETE tasks/closed
propose redeemed '{"task_id": "live", "call": {"name": "pay", "arguments": {"amount": 70}}}'
api "$pipeline" POST "proposals/${ids[redeemed]}/redeem" '{"call": {"name": "pay", "arguments": {"amount": 70}}}'
api "$pipeline" POST tasks/live/segments '{"segments": [{"type": "tool_output", "source": "read", "text": "Billing is at accounts@example.net."}]}'
propose approved '{"idempotency_key": "first", "call": {"name": "read"}, "task": "Read it."}'
propose blocked '{"task_id": "live", "call": {"name": "wipe"}}'
propose judged '{"task_id": "live", "call": {"name": "send", "arguments": {"to": "ana@example.com"}}}'
for name in case allowed denied modified; do propose $name "{\"task_id\": \"live\", \"call\": {\"name\": \"sign\", \"arguments\": {\"form\": \"$name\"}}}"; done
review allowed '{decision: "approve"}'
review denied '{decision: "deny", note: "Nobody asked for this."}'
review modified '{decision: "modify", call: {name: "sign", arguments: {form: "another"}}}'
stop

serve --workers 0
for path in policies policies/shop/versions "policies/shop/versions/$version" cases \
  $(for id in "${ids[@]}"; do echo "proposals/$id" "cases/$id"; done); do
  api "$owner" GET "$path" | jq -c --arg path "$path" '{($path): .}'
done >answers
wait=0s
propose open '{"task_id": "live", "call": {"name": "send", "arguments": {"to": "accounts@example.net"}}}'
propose open_for_a_person '{"task_id": "live", "call": {"name": "sign", "arguments": {"form": "accounts@example.net"}}}'
stop

for name in "${!ids[@]}"; do jq -n --arg name "$name" --arg id "${ids[$name]}" '{($name): $id}'; done >ids
jq -n --arg pipeline "$pipeline" --arg owner "$owner" --arg revoked "$revoked" --slurpfile ids ids --slurpfile answers answers \
  '{$pipeline, $owner, $revoked, ids: ($ids | add), answers: ($answers | add)}' | gzip -9n >"$out.json.gz"
if [ -n "${DATABASE_URL:-}" ]; then
  pg_dump --inserts --no-owner "$DATABASE_URL" | sed -E '/^(--|SET |SELECT pg_catalog.set_config|\\)/d; s/\bpublic\.//g' | gzip -9n >"$out.gz"
else
  gzip -9n <data/*.db >"$out.gz"
fi
