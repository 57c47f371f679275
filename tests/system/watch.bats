#!/usr/bin/env bats
# cyccnt watch. tests/firmware/variables.c gives the values.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

ELF=$FIRMWARE/variables.elf

# watch_on [SIM_OPTION...] -- ARGUMENT...
watch_on() {
	local board=()
	while [[ $1 != -- ]]; do
		board+=("$1")
		shift
	done
	on_board --clock 4MHz "${board[@]}" "$ELF" -- cyccnt watch -e "$ELF" --clock 4MHz "${@:2}"
}

@test "watch: values by their type, with no halt, and the same from a recording" {
	watch_on -- -t 400ms --format json -o run.cyc motor.torque motor.mode motor.trim 'list->next->value' square frame.across
	assert_json result.json '.variables | map(.last_text) | .[:4] + .[5:] == ["1.5", "MODE_FAULT", "-7", "22", "-123456789"]'
	assert_json result.json '.variables[0] | [.name, .min, .max, .mean, .last, .missed] == ["motor.torque", 1.5, 1.5, 1.5, 1.5, 0]'
	assert_json result.json '(.variables[4] | [.min, .max] == [0, 100]) and [.variables[].may_tear] == [false, false, false, false, false, true]'
	assert_contains "$stderr" "frame.across spans more than one word, so a value may be torn"
	assert_truth '.debugger.halts == 0'
	assert_untouched
	cyccnt report run.cyc --format json >again.json
	assert_json again.json '[., $live[0] | .variables | del(.[].mean_low, .[].mean_high)] | .[0] == .[1]' --slurpfile live result.json
}

# bats test_tags=realtime
@test "watch: CSV has every sample, and its stamps give the firmware's period in cycles" {
	watch_on -- -t 600ms --format csv -o log.csv -o counters.trace.json turns
	cmp result.json log.csv
	assert_equal "$(sed -n 1p log.csv)" seconds,cycles,turns
	jq -Rn '[inputs | split(",") | map(tonumber?)] | .[1:]' log.csv >rows.json
	assert_json rows.json '. as $rows | length > 100 and all(range(1; length); $rows[.][0] >= $rows[. - 1][0] and $rows[.][1] >= $rows[. - 1][1])'
	assert_json counters.trace.json '[.traceEvents[] | select(.ph == "C" and .name == "turns") | .args.value] | length > 3 and . == sort'
	on_board --clock 4MHz --watch step "$ELF" -- cyccnt watch -e "$ELF" --clock 4MHz -t 600ms --rate 2k --format csv turns
	jq -Rn '[inputs | split(",") | map(tonumber?)] | .[1:] | [group_by(.[2])[1:][][0][1]] | [.[1:], .[:-1]] | transpose
		| map(.[0] - .[1]) | sort | .[length / 2 | floor]' result.json >period.json
	assert_json truth.json '.boards[0].calls | (.[-1].start - .[-2].start) / $period[0] - 1 | fabs < 0.05' --slurpfile period period.json
}

@test "watch: a pointer is followed as it moves, but never to a peripheral or into the void" {
	STATUS=4 watch_on -- -t 400ms --format json 'roaming->value' 'peripheral->value' 'wild->value' 'second.next->value'
	assert_json result.json '.variables | (.[0] | [.min, .max] == [11, 22] and .count > .missed) and all(.[1:][]; .count == 0)'
	assert_contains "$stderr" "peripheral->value has no value"
	assert_contains "$stderr" "a pointer to it was null"
	assert_lacks "$stderr" "link errors"
	STATUS=2 watch_on -- 0x3f000000
	assert_contains "$stderr" "the chip refuses the address 0x3f000000"
}

@test "watch: memory that reads as 0 or junk in sleep gives the true value, or a refusal" {
	local elf=$FIRMWARE/sleepy.elf
	for bus in zero-memory junk-memory; do
		on_board --sleep-bus "$bus" "$elf" -- cyccnt watch -e "$elf" --clock 16MHz -t 100ms --format json SystemCoreClock
		assert_json result.json '.variables[0] | [.min, .max, .missed] == [16000000, 16000000, 0]'
		assert_untouched
	done
	STATUS=3 on_board --chip unknown --sleep-bus zero-memory "$elf" -- cyccnt watch -e "$elf" -t 100ms SystemCoreClock
	assert_contains "$stderr" "cannot be read while the core sleeps"
}

@test "watch: a terminal gets a live table" {
	TERM=xterm cyccnt-sim --clock 1MHz "$ELF" -- script -qec "cyccnt watch -e '$ELF' -t 500ms --rate 100 motor.mode" /dev/null >screen.txt
	(($(grep -c 'motor.mode  *MODE_FAULT' screen.txt) >= 2))
	grep -F $'\033[2A' screen.txt >/dev/null
}

@test "watch: a large error of a mean has no exponent" {
	on_board "$DEMO" -- cyccnt watch -e "$DEMO" --clock 16MHz -t 100ms --rate 200 control.c:state
	[[ $output =~ (\+-|±)[0-9]{3,}\  ]] || fail "$output"
}
