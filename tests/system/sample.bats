#!/usr/bin/env bats
# cyccnt sample.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
# bats file_tags=realtime
load helpers
load sim

assert_true_clock() {
	assert_truth '$result.clock_source == "measured" and ($result.clock_hz / .clock_hz - 1 | fabs) < 0.01'
}

# The board's clock is not the 16 MHz that the firmware believes, so only measuring finds it.
@test "sample: true profile and clock through 512-byte packets, without a halt or a write" {
	sample_until 101000 --clock 14MHz "$DEMO" --
	assert_json result.json '.samples >= 100000 and .disturbance == {halts: 0, halted_seconds: 0}'
	assert_true_profile 1
	assert_true_clock
	assert_contains "$stderr" "SystemCoreClock says 16 MHz"
	assert_truth '.debugger.halts == 0'
	assert_untouched
}

@test "sample: true profile and clock through 64-byte packets at 1 ms" {
	sample_until 101000 --clock 6MHz --packet-size 64 --latency 1ms "$FIRMWARE/cases.elf" --
	assert_json result.json '.samples >= 100000'
	assert_true_profile 1
	assert_true_clock
	assert_truth '.debugger.halts == 0'
	assert_untouched
}

@test "sample: a rate equal to the firmware's tick does not lock on to it" {
	sample_until 4000 "$DEMO" -- --rate 1000
	# Four standard errors of 4,000 independent samples; locked on, a share is off by tens of points.
	assert_true_profile 3.2
	assert_json result.json '.samples / .seconds < 1010'
}

@test "sample: the stated errors cover the truth" {
	sample_until 60000 "$FIRMWARE/cases.elf" --
	# Of some 20 intervals at 95%, one may miss; none by twice its width.
	assert_truth '.sampled as $truth | [$result.functions[] | select(.share > 0.005) | . as $got
		| ($truth.functions[] | select(.name == $got.name) | .cycles / $truth.cycles - $got.share | fabs) / $got.error]
		| length > 8 and max < 2.5'
}

@test "sample: -t ends the run, and text says that nothing was halted" {
	on_board "$DEMO" -- cyccnt sample -e "$DEMO" -t 300ms
	assert_contains "$output" "crc32"
	assert_contains "$output" "[asleep]"
	assert_contains "$output" "no halts"
}

@test "sample: a signal before -t is over gives what there is, and status 4" {
	STATUS=4 on_board "$DEMO" -- "${DURING[@]}" 'sim wait pcsr_reads 5000; kill -TERM $pid' cyccnt sample --format json -t 1h
	assert_json result.json '.samples > 4000 and (.incomplete | length) == 1'
}

@test "sample: a halted core stays halted, and its time is charged to no function" {
	on_board --start-halted "$DEMO" -- cyccnt sample -e "$DEMO" --format json -t 200ms
	assert_json result.json '.states.halted.share == 1 and (.functions | length) == 0'
	assert_truth '.state.halted and .cycles == 0'
}

@test "sample: a reset is reported and is not taken for a wrap" {
	on_board_in_time --reset-wipes all "$FIRMWARE/cases.elf" -- "${DURING[@]}" \
		'sim wait pcsr_reads 20000; sim reset; sim wait pcsr_reads +60000; kill -INT $pid' \
		cyccnt sample -e "$FIRMWARE/cases.elf" --format json
	assert_truth '$result.resets == 1 and $result.cycles <= .cycles and ($result.clock_hz / .clock_hz - 1 | fabs) < 0.01'
	assert_json result.json '(.states.asleep.samples // 0) == 0'
}

@test "sample: the counter's wrap loses no cycles" {
	sample_until 60000 --cyccnt-start 4288000000 "$FIRMWARE/cases.elf" --
	assert_truth '$result.cycles > 7000000 and ($result.cycles / .sampled.cycles - 1 | fabs) < 0.15'
	assert_true_clock
	assert_json result.json 'has("notes") | not'
}

@test "sample: code at address 0 is not taken for sleep" {
	on_board --clock 2MHz --core m7 "$FIRMWARE/zero.elf" -- cyccnt sample -e "$FIRMWARE/zero.elf" -t 300ms --by instruction --format json
	assert_json result.json '.states.asleep.samples == 0 and any(.instructions[]; .address == 0 and .share > 0.02)'
}
