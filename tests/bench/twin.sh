#!/usr/bin/env bash
# How the twin commands scale with the number of cores, and with the size of the debug information.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

make -s -C "$BUILD" tests/twin/standin-heavy >/dev/null
barrier=$(grep -n '// @barrier$' "$TOP/tests/twin/standin.cpp" | cut -d: -f1)

# session PROGRAM BLOCKS WAIT COMMAND...: prints the seconds that each command took.
session() {
	local command stamp='pipe echo | date +@%s.%N' commands=()
	for command in "${@:4}"; do
		commands+=(-ex "$stamp" -ex "$command")
	done
	gdb -q -nx -batch -x "$TOP/gdb-scripts/ascend-twin.gdb" "${commands[@]}" -ex "$stamp" \
		--args "$BUILD/tests/twin/$1" -b "$2" -w "$3" sum </dev/null >session.log 2>&1
	awk -F @ '/^@[0-9]/ { if (last) printf "%.3f ", $2 - last; last = $2 } END { print "" }' session.log
}

# expect TEXT: a figure counts only if the session did its job.
expect() {
	grep -qF "$1" session.log || {
		cat session.log >&2
		exit 1
	}
}

# walk CORES WAIT: sets run, next and cross to the seconds for twin-run, a plain twin-next and one over the barrier.
walk() {
	read -r run next _ cross < <(session standin $(($1 / 3)) "$2" 'twin-run sum_custom' twin-next \
		"twin-until $barrier" twin-next)
	expect "$1 cores (0-$(($1 - 1))): held at standin.cpp:$((barrier + 1))"
}

# median FIELD: of the five short walks, each of which is over too soon to be a steady figure.
median() {
	cut -d ' ' -f "$1" short.txt | sort -n | sed -n 3p
}

for _ in {1..5}; do
	walk 6 spin
	echo "$run $next $cross"
done >short.txt
run_6=$(median 1) next_6=$(median 2) cross_6=$(median 3)

walk 72 spin
run_72=$run
# The limits are the aims of 4, 1 and 5 seconds, plus a quarter.
target "twin-run, 72 cores" "$run" s '<=' 5
target "twin-next, 72 cores" "$next" s '<=' 1.25
target "twin-next over a barrier, 72 cores that spin" "$cross" s '<=' 6.25
walk 72 sleep
target "twin-next over a barrier, 72 cores that sleep" "$cross" s '<=' 6.25

walk 108 spin
target "twin-run, time for each core, 108 against 6 cores" "$(calc "$run / 108 / ($run_6 / 6)")" times '<=' 1
target "twin-next, time for each core, 108 against 6 cores" "$(calc "$next / 108 / ($next_6 / 6)")" times '<=' 1
target "barrier, time for each core, 108 against 6 cores" "$(calc "$cross / 108 / ($cross_6 / 6)")" times '<=' 1

read -r run switch < <(session standin-heavy 24 spin 'twin-run sum_custom' 'twin-core 71')
expect '[AIV_47, core 71] #0  sum_custom'
figure "size of the template-heavy program" "$(calc "$(stat -c %s "$BUILD/tests/twin/standin-heavy") / 1e6")" MB
target "twin-run, 72 cores, template-heavy against small" "$(calc "$run / $run_72")" times '<=' 2
figure "first twin-core to a core of the template-heavy program" "$switch" s
