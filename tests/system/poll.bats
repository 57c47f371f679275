#!/usr/bin/env bats
# cyccnt measure --method poll.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
# bats file_tags=realtime
load helpers
load sim
load nohalt

SHAPES=$FIRMWARE/nohalt.elf
VARIED=$FIRMWARE/nohalt-varied.elf
# The same in cycles as a 16 MHz core at 10 MHz, but slow enough for a busy host to keep the probe fed.
SLOW=(--clock 4MHz)
POLL=(--no-halt --speed 2500kHz --clock 4MHz --timeout 0)

# poll_on [SIM_OPTION...] ELF -- ARGUMENT...
poll_on() {
	measure_on "${SLOW[@]}" "$@" "${POLL[@]}"
}

# poll_a_while ELF NAME: polls for about a second of the board's time, and interrupts the run.
poll_a_while() {
	STATUS=4 on_board "${SLOW[@]}" --chip unknown "$1" -- "${DURING[@]}" 'sim wait packets 500; kill -INT $pid' \
		cyccnt measure -e "$1" --format json "${POLL[@]}" -n 100000 "$2"
}

@test "poll: a 1 ms function's bounds come within 20% at 10 MHz, on ARMv7-M and ARMv8-M" {
	for core in m4 m33; do
		measure_on --core $core --watch work "$SHAPES" -- --no-halt --speed 10MHz --clock 16MHz --timeout 0 -n 40 work
		assert_polled work 40
		# The median depends on the host's load, so the benchmark judges it.
		assert_json result.json '[.timings[0].calls[] | .high - .low] | min < 0.2 * 16000'
		assert_never_halted
	done
}

@test "poll: tail calls, conditional returns and several exits take turns" {
	poll_on --watch tail_caller --watch conditional --watch two_exits --watch hooked "$SHAPES" -- -n 15 \
		tail_caller conditional two_exits hooked
	for name in tail_caller conditional two_exits hooked; do
		assert_polled $name 15
	done
	assert_never_halted
}

@test "poll: other probes, and a link that faults and garbles, give true bounds" {
	for board in '--probe jlink' '--packet-size 64' '--fault 0.02 --garble 0.3'; do
		# shellcheck disable=SC2086 # several options
		poll_on $board --watch work "$SHAPES" -- -n 20 work
		assert_polled work 20
		assert_never_halted
	done
}

@test "poll: calls that are too short or too close are dropped, with advice" {
	poll_a_while "$SHAPES" brief
	assert_json result.json '.timings[0] | .count == 0 and .drops.too_short > 0'
	assert_contains "$stderr" "brief: calls were dropped: they are too short"
	poll_a_while "$SHAPES" crowded
	assert_json result.json '.timings[0] | .count == 0 and .drops.unpaired > 0'
}

@test "poll: a function that is never entered times out" {
	STATUS=4 measure_on "$SHAPES" -- --no-halt --clock 16MHz --timeout 100ms never_called
	assert_contains "$stderr" "never seen to be entered in 100 ms"
	assert_never_halted
}

@test "poll: what cannot be paired is refused, with the reason" {
	local name reason
	while read -r name reason; do
		STATUS=3 poll_on "$SHAPES" -- "$name"
		assert_contains "$stderr" "$reason"
		assert_untouched
	done <<-'END'
		recurse it is recursive
		loop_head goes back to its first instruction
	END
	STATUS=3 poll_on --foreign-watchpoints 3 "$SHAPES" -- work
	assert_contains "$stderr" "two free DWT comparators"
	STATUS=3 poll_on --start-halted "$SHAPES" -- work
	assert_contains "$stderr" "the core is halted"
}

@test "poll: MATCHED is tested before it is believed" {
	STATUS=3 measure_on --matched never "$SHAPES" -- --no-halt --clock 16MHz work
	assert_contains "$stderr" "MATCHED flag stays clear"
	assert_truth '.debugger.halts == 0 and .state.watchpoints == 0'
	STATUS=3 measure_on --matched sometimes "$SHAPES" -- --no-halt --clock 16MHz work
	assert_contains "$stderr" "MATCHED flag misses some matches"
	on_board --matched always "$SHAPES" -- cyccnt info --clock 16MHz --format json
	assert_json result.json '.abilities | (.poll.available | not) and .irq.available'
	poll_on --matched events-only --watch work "$SHAPES" -- -n 10 work
	assert_polled work 10
	assert_never_halted
}

@test "poll: a call in which the counter stands or is written has no figure" {
	poll_on --watch work "$FIRMWARE/nohalt-sleep.elf" -- -n 10 work
	assert_polled work 10
	poll_on --watch nap "$FIRMWARE/nohalt-sleep.elf" -- -n 5 nap
	assert_polled nap 5
	for case in sleep:nap blink:blinker meddle:zeroer meddle:advancer; do
		poll_a_while "$FIRMWARE/nohalt-${case%:*}.elf" "${case#*:}"
		assert_json result.json '.timings[0] | .drops.counter_changed > 0 and .count == 0'
	done
}

@test "poll: firmware that may write the counter is never polled without a comparator on it" {
	STATUS=3 poll_on --watchpoints 2 "$FIRMWARE/nohalt-meddle.elf" -- -n 3 advancer
	assert_contains "$stderr" "needs 3 free DWT comparators"
}

@test "poll: a call in which tasks are switched is dropped, and the others are true" {
	poll_on --watch work "$FIRMWARE/nohalt-tasks.elf" -- -n 5 work
	assert_polled work 5
	assert_json result.json '.timings[0].drops.unpaired > 0'
}

@test "poll: it goes on after a reset, a wipe and a dropped link" {
	STATUS=4 on_board "${SLOW[@]}" --reset-wipes units --watch work "$VARIED" -- "${DURING[@]}" '
		for act in reset wipe drop-link; do sim wait packets +100; sim $act; done
		sim wait packets +100; sim truth >before.json; sim wait packets +100; kill -INT $pid' \
		cyccnt measure -e "$VARIED" --format json "${POLL[@]}" -n 100000 work
	assert_json before.json '.boards[0].state.watchpoints == 3'
	assert_json result.json '.resets >= 1 and .timings[0].count > 0'
	assert_polled work "$(calls_of work)"
	assert_never_halted
}
