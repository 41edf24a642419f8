#!/usr/bin/env bash
# Saves and restores Docker volumes with their labels. Stop Skillyard first.
#
#   infra/volumes.sh save FOLDER LABEL...   every volume that has one of the labels
#   infra/volumes.sh restore FOLDER         refuses a volume that exists
set -euo pipefail

image=${SKILLYARD_BACKUP_IMAGE:-node:24-trixie-slim}
tar_in() { docker run --rm -i --network none --log-driver none -v "$1:/volume" "$image" tar -C /volume --numeric-owner "${@:2}"; }

case ${1:-} in
  save)
    umask 077
    mkdir -p "$2"
    for label in "${@:3}"; do
      for volume in $(docker volume ls -q --filter "label=$label"); do
        docker volume inspect --format '{{range $k, $v := .Labels}}--label={{$k}}={{$v}}{{println}}{{end}}' "$volume" >"$2/$volume.labels"
        tar_in "$volume" -c . >"$2/$volume.tar" </dev/null
        echo "Saved $volume"
      done
    done
    ;;
  restore)
    for archive in "$2"/*.tar; do
      volume=$(basename "$archive" .tar)
      if docker volume inspect "$volume" >/dev/null 2>&1; then
        echo "The volume $volume exists. Remove it first." >&2
        exit 1
      fi
    done
    for archive in "$2"/*.tar; do
      volume=$(basename "$archive" .tar)
      xargs docker volume create "$volume" <"$2/$volume.labels" >/dev/null
      tar_in "$volume" -x <"$archive"
      echo "Restored $volume"
    done
    ;;
  *)
    sed -n '2,5s/^# \{0,1\}//p' "$0" >&2
    exit 2
    ;;
esac
