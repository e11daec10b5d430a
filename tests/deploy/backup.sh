#!/usr/bin/env bash
# Backs up each kind of database while jobs run and arrive, and restores it under another server.
source tests/deploy/common.sh
export PINNION_LEASE_SECONDS=5 PINNION_MAX_ATTEMPTS=100 PINNION_CHECKPOINT_SECONDS=0.2

back_up_sqlite() { pinnion-server backup "$scratch/backup.db"; }
restore_sqlite() {
  export XDG_STATE_HOME=$scratch/restored
  install -D -m 600 "$scratch/backup.db" "$XDG_STATE_HOME/pinnion/jobs.db"
}

back_up_postgres() { pg_dump --format=custom --file="$scratch/backup.dump" "$PINNION_DATABASE"; }
restore_postgres() {
  postgres_database restored
  export PINNION_DATABASE=$database
  pg_restore --single-transaction --no-owner --dbname="$PINNION_DATABASE" "$scratch/backup.dump"
}

as_ada() { PINNION_TOKEN_FILE=$scratch/ada pinnion "$@"; }
keep_submitting() {
  until [[ -f $scratch/$1.done ]]; do
    as_ada submit $decay --label=busy --set='schedule=[{adam: {steps: 3}}]' >>"$scratch/$1.ids"
    sleep 0.2
  done
}
# A digest of a job's events, in whatever order the keys of their maps come.
events() { as_ada watch "$1" --json | tr '{,}' '\n' | sort | sha256sum; }
checkpointed='"checkpoint_event":[1-9]'
has_lines() { (($(wc -l <"$1") >= $2)); }

check() {
  local kind=$1 ended events long acknowledged processes=() id
  serve "$kind-server"
  processes+=($!)
  pinnion-server token create ada --role=user --file="$scratch/ada" >/dev/null
  for id in 1 2; do
    start "$kind-worker-$id" pinnion-worker --device=cpu
    processes+=($!)
  done
  ended=$(as_ada submit $decay)
  as_ada watch "$ended" >/dev/null
  events=$(events "$ended")
  as_ada fetch "$ended" --out "$scratch/$kind-before/out" >/dev/null
  long=$(as_ada submit $decay "$endless")
  await shows "$long" "$checkpointed"
  start "$kind-submits" keep_submitting "$kind"
  await has_lines "$scratch/$kind.ids" 3

  mapfile -t acknowledged <"$scratch/$kind.ids"
  "back_up_$kind"
  touch "$scratch/$kind.done"
  wait $!
  kill -KILL "${processes[@]}"
  wait "${processes[@]}" 2>/dev/null || true
  "restore_$kind"
  serve "$kind-restored"
  processes=($!)

  # Her token came back too.
  as_ada fetch "$ended" --out "$scratch/$kind-after/out" >/dev/null
  diff -r "$scratch/$kind"-{before,after}
  expect "$kind: a job that had ended has the same files and events" "$events" "$(events "$ended")"

  shows "$long" "$checkpointed" || fail "$kind: the checkpoint is gone"
  for id in 1 2; do
    start "$kind-new-worker-$id" pinnion-worker --device=cpu
    processes+=($!)
  done
  for id in "${acknowledged[@]}" $(as_ada list --label=busy --limit=0 --json | grep -oP '^\{"id":"\K\w+'); do
    as_ada watch "$id" --json | grep -oP '^\{"number":\K\d+' >"$scratch/numbers"
    seq "$(wc -l <"$scratch/numbers")" | cmp "$scratch/numbers"
  done
  echo "ok: $kind: every job that was acknowledged succeeds, with no gap in its events"
  await shows "$long" '"attempt":[2-9].*"progress"'
  as_ada cancel "$long" >/dev/null
  # A job that began again would take its first step twice.
  expect "$kind: the job that was running goes on from its checkpoint" 1 \
    "$(as_ada watch "$long" --json | grep -c '"progress":{"step":1,')"
  kill -KILL "${processes[@]}"
  wait "${processes[@]}" 2>/dev/null || true
}

check sqlite
postgres_database original
export PINNION_DATABASE=$database
check postgres
