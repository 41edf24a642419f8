# Shared by the smoke tests. They define `skillyard`, and `node` if it must run elsewhere.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# must_show TEXT PATTERN...
must_show() {
  local pattern
  for pattern in "${@:2}"; do
    grep -qF -- "$pattern" <<<"$1" || { printf 'Expected "%s" in:\n%s\n' "$pattern" "$1" >&2; return 1; }
  done
}

# wait_for COMMAND...: for up to ten minutes, since a first start builds an image.
wait_for() {
  for _ in {1..1200}; do "$@" >/dev/null 2>&1 && return; sleep 0.5; done
  echo "Gave up waiting for: $*" >&2
  return 1
}

# Runs the README's tour exactly as it is written there.
first_screen() {
  local output status=0
  output=$(
    npx() { "$@"; }
    eval "$(awk '/^npx skillyard call calculate/ { on = 1 } on && /^```/ { exit } on' "$root/README.md")" 2>&1
  ) || status=$?
  must_show "$output" '2 ^ 10 = 1024' '600 units in 4 months' 'Artifact: sales.png' 'Jan,120' 'Hello, Ada! You sent: Bearer [secret]'
  [[ $output != *Warning* ]] || { echo "$output" >&2; return 1; }
  must_show "$(head -c 4 sales.png)" PNG
  rm sales.png
  return $status
}
