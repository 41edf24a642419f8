#!/usr/bin/env bash
# Fills an install of a release, upgrades its clone to this checkout's last commit as the manual says, and reads it all back.
#   tests/smoke/upgrade.sh serve [RELEASE]     a home, under `npm start`
#   tests/smoke/upgrade.sh compose [RELEASE]   the volumes of a compose install
source "$(dirname "$0")/common.sh"
release=${2:-13d374c}
scratch=$(mktemp -d)
export SKILLYARD_PORT=${SKILLYARD_PORT:-19091}

case ${1:-} in
serve)
  export SKILLYARD_HOME=$scratch/home SKILLYARD_SANDBOX=bubblewrap
  server=
  skillyard() { node bin/skillyard.js "$@"; }
  start() {
    npm start >"$scratch/serve.log" 2>&1 &
    server=$!
    wait_for grep -qE 'is running at|^Error' "$scratch/serve.log"
    must_show "$(<"$scratch/serve.log")" 'is running at'
  }
  stop() {
    [[ -z $server ]] || { kill "$server" && wait "$server"; } || true
    server=
  }
  clean_up() { stop; }
  ;;
compose)
  export COMPOSE_PROJECT_NAME=skillyard-upgrade-$$
  install=none
  skillyard() { docker compose exec -T gateway skillyard "$@"; }
  start() {
    # Tags of its own, so that the engine's other installs keep their images.
    sed -i "s/:compose\b/:upgrade-$$/" docker-compose.yml
    docker compose --progress quiet up --build --detach --wait
    install=$(docker compose exec -T postgres psql -U skillyard -Atc 'SELECT id FROM installation')
  }
  # `up` replaces the running containers.
  stop() { :; }
  clean_up() {
    (($1 == 0)) || docker compose logs --tail 30
    docker compose --progress quiet down --volumes --timeout 20
    docker volume ls -q --filter "label=skillyard.install=$install" | xargs -r docker volume rm >/dev/null
    docker rmi --no-prune "skillyard:upgrade-$$" "skillyard-sandbox:upgrade-$$" >/dev/null
  }
  ;;
*)
  echo "Usage: $0 serve|compose [RELEASE]" >&2
  exit 2
  ;;
esac

git clone --quiet "$root" "$scratch/clone"
cd "$scratch/clone"
trap 'clean_up $? || true; rm -rf "$scratch"' EXIT
latest=$(git rev-parse HEAD)
git checkout --quiet "$release"
start

keys=$(skillyard key show)
agent=$(skillyard key create ada --user ada --max-tier RESTRICTED)
as_agent() { curl -fsS "http://127.0.0.1:$SKILLYARD_PORT/v1/$1" -H "Authorization: Bearer $agent" "${@:2}"; }
as_agent files/plan.txt -X PUT --data-binary 'Ship on Friday.' >/dev/null
call=$(skillyard call shell command='echo kept | tee note.txt out/copy.txt' --no-wait)
wait_for skillyard file get note.txt
skillyard call memory action=store text='The spare key is under the heron.'
skillyard skill add examples/skills/csv_summary
echo the-old-secret | skillyard secret set TOKEN --expose
skillyard policy set - <<<'{"rules": [{"tool": "calculate", "effect": "ask"}]}'
held=$(skillyard call calculate expression='6 * 7' --no-wait)
checkpoint=$(skillyard audit checkpoint)

stop
git checkout --quiet --force "$latest"
start

skillyard doctor
[[ $(skillyard key show) == "$keys" ]]
as_admin() { curl -fsS "http://127.0.0.1:$SKILLYARD_PORT/v1/$1" -H "Authorization: Bearer $(awk '/^Admin/ { print $3 }' <<<"$keys")"; }
must_show "$(as_agent files/plan.txt)" 'Ship on Friday.'
must_show "$(as_admin "calls/$call")" '"status":"succeeded"' kept copy.txt
must_show "$(skillyard call shell command='echo more >> note.txt; cat note.txt')" kept more
must_show "$(skillyard call memory action=search query=heron)" 'spare key'
must_show "$(skillyard skill list)" csv_summary
skillyard approvals approve "$held"
must_show "$(as_admin "calls/$held?waitMs=30000")" '6 * 7 = 42'
skillyard policy set - <<<'{"rules": [{"tool": "shell", "secrets": ["TOKEN"]}]}'
must_show "$(skillyard call shell command='echo "$TOKEN" | tr - " "')" 'the old secret'
must_show "$(skillyard audit export | skillyard audit verify - --checkpoint "$checkpoint")" Intact
echo "An install of $release under $1 was upgraded whole"
