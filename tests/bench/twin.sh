#!/usr/bin/env bash
# How the twin commands scale with the number of cores, and with the size of the debug information.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=twin.bash
source "$TOP/tests/bench/twin.bash"

make -s -C "$BUILD" tests/twin/standin-heavy >/dev/null
barrier=$(line barrier)

# walk CORES WAIT: adds a line to CORES.WAIT with the seconds for twin-run, a plain twin-next and one over the barrier.
walk() {
	session standin "-b $(($1 / 3)) -w $2 sum" 'twin-run sum_custom' twin-next "twin-until $barrier" twin-next |
		cut -d ' ' -f 1,2,4 >>"$1.$2"
	expect "$1 cores (0-$(($1 - 1))): held at standin.cpp:$((barrier + 1))"
}
RUN=1 NEXT=2 CROSS=3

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

read -r run switch < <(session standin-heavy '-b 24 -w spin sum' 'twin-run sum_custom' 'twin-core 71')
expect '[AIV_47, core 71] #0  sum_custom'
figure "size of the template-heavy program" "$(calc "$(stat -c %s "$BUILD/tests/twin/standin-heavy") / 1e6")" MB
target "twin-run, 72 cores, template-heavy against small" "$(calc "$run / $(median 72.spin $RUN)")" times '<=' 2
figure "first twin-core to a core of the template-heavy program" "$switch" s
