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

# walk CORES WAIT: adds a line to CORES.WAIT with the seconds for twin-run, a plain twin-next and one over the barrier.
walk() {
	session standin $(($1 / 3)) "$2" 'twin-run sum_custom' twin-next "twin-until $barrier" twin-next |
		cut -d ' ' -f 1,2,4 >>"$1.$2"
	expect "$1 cores (0-$(($1 - 1))): held at standin.cpp:$((barrier + 1))"
}
RUN=1 NEXT=2 CROSS=3

# median FILE FIELD
median() {
	cut -d ' ' -f "$2" "$1" | sort -n | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

# per_core FIELD
per_core() {
	calc "$(median 108.spin "$1") / 108 / ($(median 6.spin "$1") / 6)"
}

# The sizes take turns, so that a slow spell of the machine falls on all of them.
for _ in 1 2 3; do
	for cores in 6 72 6 108 6; do
		walk $cores spin
	done
done
walk 72 sleep

# The limits are the aims of 4, 1 and 5 seconds, plus a quarter.
target "twin-run, 72 cores" "$(median 72.spin $RUN)" s '<=' 5
target "twin-next, 72 cores" "$(median 72.spin $NEXT)" s '<=' 1.25
target "twin-next over a barrier, 72 cores that spin" "$(median 72.spin $CROSS)" s '<=' 6.25
target "twin-next over a barrier, 72 cores that sleep" "$(median 72.sleep $CROSS)" s '<=' 6.25
target "twin-run, time for each core, 108 against 6 cores" "$(per_core $RUN)" times '<=' 1
target "twin-next, time for each core, 108 against 6 cores" "$(per_core $NEXT)" times '<=' 1
target "barrier, time for each core, 108 against 6 cores" "$(per_core $CROSS)" times '<=' 1

read -r run switch < <(session standin-heavy 24 spin 'twin-run sum_custom' 'twin-core 71')
expect '[AIV_47, core 71] #0  sum_custom'
figure "size of the template-heavy program" "$(calc "$(stat -c %s "$BUILD/tests/twin/standin-heavy") / 1e6")" MB
target "twin-run, 72 cores, template-heavy against small" "$(calc "$run / $(median 72.spin $RUN)")" times '<=' 2
figure "first twin-core to a core of the template-heavy program" "$switch" s
