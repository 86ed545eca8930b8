#!/usr/bin/env bash
# Prints a table of the server's tick, with and without a model, beside that of a past release.
# Each figure is the best of some rounds, in which the three take turns.
#
#	ticks/compare.sh [commit] [rounds]
set -euo pipefail
release=${1:-cc158e7}
rounds=${2:-5}
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go build -o "$work/today" .
mkdir -p "$work/release/ticks"
git -C ../.. archive "$release" | tar -x -C "$work/release"
cp main.go "$work/release/ticks"
go build -C "$work/release" -o "$work/past" ./ticks

echo "| Entities | Coding | Tick ms | Tick ratio | Allocations a tick | Bytes a packet | Apply time ratio |"
echo "|---|---|---:|---:|---:|---:|---:|"
for entities in 2000 20000; do
	for _ in $(seq "$rounds"); do
		echo "$release $("$work/past" -entities $entities)"
		echo "ordinary $("$work/today" -entities $entities)"
		echo "learned $("$work/today" -entities $entities -learned)"
	done | awk -v entities=$entities -v release="$release" '
		!($1 in tick) { order[count++] = $1; tick[$1] = $2; apply[$1] = $5 }
		$2 < tick[$1] { tick[$1] = $2 }
		$5 < apply[$1] { apply[$1] = $5 }
		{ allocations[$1] = $3; bytes[$1] = $4 }
		END {
			for (i = 0; i < count; i++) {
				name = order[i]
				printf "| %d | %s | %.2f | %.2f | %d | %.0f | %.2f |\n", entities, name, tick[name] / 1000,
					tick[name] / tick[release], allocations[name], bytes[name], apply[name] / apply[release]
			}
		}'
done
