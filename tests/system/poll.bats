#!/usr/bin/env bats
# cyccnt measure --method poll.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim
load nohalt

SHAPES=$FIRMWARE/nohalt.elf
VARIED=$FIRMWARE/nohalt-varied.elf
POLL=(--no-halt --speed 10MHz --clock 16MHz)

@test "poll: the bounds hold each of 1,000 calls, over random durations, gaps and USB delays" {
	measure_on --latency-jitter 1500us --wait 2 --cyccnt-start 4280000000 --watch work "$VARIED" -- "${POLL[@]}" -n 1000 work
	assert_status 0
	assert_polled work 1000
	assert_json result.json '.timings[0] | .method == "poll" and .drops.unpaired > 0'
	assert_never_halted
}

@test "poll: a 1 ms function's bounds come within 20% at 10 MHz, on ARMv7-M and ARMv8-M" {
	for core in m4 m33; do
		measure_on --core $core --watch work "$SHAPES" -- "${POLL[@]}" -n 40 work
		assert_status 0
		assert_polled work 40
		# The median depends on the host's load, so the benchmark judges it.
		assert_json result.json '[.timings[0].calls[] | .high - .low] | min < 0.2 * 16000'
		assert_never_halted
	done
}

@test "poll: tail calls, conditional returns and several exits take turns" {
	measure_on --watch tail_caller --watch conditional --watch two_exits "$SHAPES" -- "${POLL[@]}" -n 15 \
		tail_caller conditional two_exits
	assert_status 0
	for name in tail_caller conditional two_exits; do
		assert_polled $name 15
	done
	assert_never_halted
}

@test "poll: other probes, and a link that faults and garbles, give true bounds" {
	for board in '--probe jlink' '--packet-size 64' '--fault 0.02 --garble 0.3'; do
		# shellcheck disable=SC2086 # several options
		measure_on $board --watch work "$SHAPES" -- "${POLL[@]}" -n 20 work
		assert_status 0
		assert_polled work 20
		assert_never_halted
	done
}

@test "poll: calls that are too short or too close are dropped, with advice" {
	measure_on "$SHAPES" -- "${POLL[@]}" --timeout 300ms brief crowded
	assert_status 4
	assert_json result.json '.timings | map(.count) == [0, 0] and .[0].drops.too_short > 0 and .[1].dropped > 0'
	assert_contains "$stderr" "brief: calls were dropped: they are too short"
	assert_contains "$stderr" "crowded: every call was dropped"
}

@test "poll: what cannot be paired is refused, with the reason" {
	local name reason
	while read -r name reason; do
		measure_on "$SHAPES" -- "${POLL[@]}" "$name"
		assert_status 3
		assert_contains "$stderr" "$reason"
		assert_untouched
	done <<-'END'
		recurse it is recursive
		loop_head goes back to its first instruction
		hooked its address is taken
	END
	measure_on --foreign-watchpoints 3 "$SHAPES" -- "${POLL[@]}" work
	assert_status 3
	assert_contains "$stderr" "two free DWT comparators"
	measure_on --start-halted "$SHAPES" -- "${POLL[@]}" work
	assert_status 3
	assert_contains "$stderr" "the core is halted"
}

@test "poll: MATCHED is tested before it is believed" {
	measure_on --matched never "$SHAPES" -- "${POLL[@]}" work
	assert_status 3
	assert_contains "$stderr" "MATCHED flag stays clear"
	assert_truth '.debugger.halts == 0 and .state.watchpoints == 0'
	on_board --matched always "$SHAPES" -- cyccnt info --clock 16MHz --format json
	assert_json result.json '.abilities | (.poll.available or .trace.available | not) and .irq.available'
	measure_on --matched events-only --watch work "$SHAPES" -- "${POLL[@]}" -n 10 work
	assert_status 0
	assert_polled work 10
	assert_never_halted
}

@test "poll: a call in which the counter stands or is written has no figure" {
	measure_on --watch work "$FIRMWARE/nohalt-sleep.elf" -- "${POLL[@]}" -n 10 --timeout 500ms work nap
	assert_json result.json '.timings[1] | .dropped > 0'
	assert_json result.json '.timings[0].count > 0'
	assert_polled work "$(calls_of work)"
	measure_on "$FIRMWARE/nohalt-meddle.elf" -- "${POLL[@]}" --timeout 300ms zeroer advancer
	assert_status 4
	assert_json result.json 'all(.timings[]; .count == 0) and .timings[1].drops.counter_changed > 0'
}

@test "poll: tasks that overlap in a function end its timing" {
	measure_on "$FIRMWARE/nohalt-tasks.elf" -- "${POLL[@]}" -n 100000 work
	assert_status 4
	assert_contains "$stderr" "perhaps by another task"
}

@test "poll: it goes on after a reset, a wipe and a dropped link" {
	on_board --reset-wipes units --watch work "$VARIED" -- "${DURING[@]}" '
		for act in reset wipe drop-link; do sim wait packets +400; sim $act; done
		sim wait packets +400; sim truth >before.json; sim wait packets +400; kill -INT $pid' \
		cyccnt measure -e "$VARIED" --format json "${POLL[@]}" -n 100000 work
	assert_status 4
	assert_json before.json '.boards[0].state.watchpoints == 3'
	assert_json result.json '.resets >= 1 and .timings[0].count > 0'
	assert_polled work "$(calls_of work)"
	assert_never_halted
}
