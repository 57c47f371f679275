#!/usr/bin/env bash
# Usage: tests/layers.sh BUILD_DIR
# Prints a line for each place where src/ breaks its layers, or where its files use each other in a circle.
set -euo pipefail

build=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

# A folder, with all its subfolders, includes only those before it here. cli and daemon may include all of these, but
# not each other, and sim only base.
LAYERS='base probe target image result trace firmware job measure selftest ascend report'

grep -rHo --include='*.[ch]' '^#include "[^"]*/[^"]*"' src | awk -F '"' -v layers="$LAYERS" '
	BEGIN { for (n = split(layers, name, " "); n; n--) rank[name[n]] = n }
	{
		split($1, path, "/"); from = path[2]
		split($2, path, "/"); to = path[1]
		if (from == "sim") allowed = to == "base"
		else if (from == "cli" || from == "daemon") allowed = to in rank
		else allowed = from in rank && to in rank && rank[to] < rank[from]
		if ($2 ~ /\.\.\// || !(allowed || from == to)) print $0 " breaks the layering"
	}'

# A file uses another if its object needs a symbol that the other defines. The simulated chip counts as one
# file: its core, bus and debug units signal each other both ways, as those of a real chip do.
make -s -C "$build" lint-objects >/dev/null
objects=$(make -s --no-print-directory -C "$build" lint-objects)
(cd "$build" && xargs nm --print-file-name --portability --extern-only <<<"$objects") | awk '
	function visit(file, start,    i, next_files, count) {
		count = split(uses[file], next_files, " ")
		for (i = 1; i <= count; i++)
			if (!((start, next_files[i]) in reaches)) {
				reaches[start, next_files[i]]
				visit(next_files[i], start)
			}
	}
	{ sub(/\.o:$/, ".c", $1); sub(/[a-z_]*-/, "", $1) }
	$1 ~ /^src\/sim\/(board\.c|(core|chip|debug|truth)\/)/ { $1 = "src/sim/(the-chip)" }
	$3 == "U" { needs[$1, $2]; next }
	{ home[$2] = $1 }
	END {
		for (need in needs) {
			split(need, part, SUBSEP)
			if (!(part[2] in home) || home[part[2]] == part[1]) continue
			if (!((part[1], home[part[2]]) in symbols)) uses[part[1]] = uses[part[1]] " " home[part[2]]
			symbols[part[1], home[part[2]]] = symbols[part[1], home[part[2]]] " " part[2]
		}
		for (file in uses) files[file]
		for (file in files) visit(file, file)
		for (pair in symbols) {
			split(pair, part, SUBSEP)
			if ((part[2], part[1]) in reaches) print part[1] " is in a circle: from " part[2] " it uses" symbols[pair]
		}
	}' | sort
