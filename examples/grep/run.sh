#!/bin/sh
# Starts a server and the workers, searches the files, prints the matches and stops it all.
set -eu
[ $# -ge 2 ] || { echo "usage: $0 PATTERN FILE..." >&2; exit 2; }

here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
server='' workers=''
# The workers go first, since they need the server to finish.
trap 'for group in "$workers" "$server"; do [ -z "$group" ] || { kill $group; wait $group; } || true; done; rm -rf "$scratch"' EXIT
trap 'exit 1' INT TERM

go build -C "$here" -o "$scratch" ../../cmd/segno ./search ./submit
PATH=$scratch:$PATH
listen=${LISTEN:-127.0.0.1:7421}
SEGNO_URL=http://$listen
SEGNO_TOKEN=$(python3 -c 'import secrets; print(secrets.token_hex())')
export SEGNO_URL SEGNO_TOKEN

segno serve --db "$scratch/segno.db" --listen "$listen" "$here/grep.flow" &
server=$!
until segno flows >/dev/null 2>&1; do
	kill -0 $server
	sleep 0.1
done

for _ in 1 2 3; do
	search &
	workers="$workers $!"
done
LC_ALL=C segno work merge --stdout file -- sort -t: -k1,1 -k2,2n '{{file}}' &
workers="$workers $!"
python3 "$here/outbox.py" "$scratch/outbox" &
workers="$workers $!"

run=$(submit "$@")
segno show "$run" --wait >&2
cat "$scratch/outbox/$run.txt"
