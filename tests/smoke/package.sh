#!/usr/bin/env bash
# Installs Skillyard outside the checkout, and takes the README's tour.
#   tests/smoke/package.sh       from `npm pack`
#   tests/smoke/package.sh git   from a git URL, which builds it again and takes minutes longer
source "$(dirname "$0")/common.sh"
scratch=$(mktemp -d)
server=
clean_up() {
  [[ -z $server ]] || { kill "$server" && wait "$server"; } || true
  [[ ! -f $scratch/demo.pid ]] || kill "$(<"$scratch/demo.pid")" 2>/dev/null || true
}
trap 'clean_up; rm -rf "$scratch"' EXIT

skillyard() { "$project/node_modules/.bin/skillyard" "$@"; }
node() {
  command node "$@" >/dev/null 2>&1 &
  echo $! >"$scratch/demo.pid"
}

if [[ ${1:-} == git ]]; then
  source=git+file://$root
else
  source=$scratch/$(cd "$root" && npm pack --silent --pack-destination "$scratch" | tail -n 1)
fi
project=$(mktemp -d -p "$scratch")
cd "$project"
echo '{"type": "module"}' >package.json
npm install --loglevel=error --allow-git=all "$source"
ln -s node_modules/skillyard/examples examples

export SKILLYARD_HOME=$project/home SKILLYARD_PORT=0 SKILLYARD_SANDBOX=bubblewrap
node_modules/.bin/skillyard serve >serve.log 2>&1 &
server=$!
wait_for grep -qE 'is running at|^Error' serve.log
must_show "$(<serve.log)" 'is running at'
first_screen
skillyard tenant allow default 127.0.0.1:8099 browser
must_show "$(skillyard call browser action=navigate url=http://127.0.0.1:8099/ 2>&1 || true)" 'Wrong token.'
skillyard doctor

url=$(grep -o 'http://[0-9.:]*' serve.log | head -n 1)
must_show "$(curl -fsSL "$url/console")" '<script'
echo "import { Skillyard } from 'skillyard';
  const call = await new Skillyard().call('echo', { message: 'from the SDK' });
  console.log(call.output.toUpperCase());" | tee sdk.js >sdk.ts
must_show "$(command node sdk.js)" 'FROM THE SDK'
sed "s/#shared\/sdk/skillyard/" "$root/tests/sdk/types.ts" >types.ts
command node "$root/node_modules/typescript/bin/tsc" --noEmit --strict --module nodenext --skipLibCheck sdk.ts types.ts
echo "Installed and ran from ${source%%:*}"
