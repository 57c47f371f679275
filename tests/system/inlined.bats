#!/usr/bin/env bats
# An inlined function is timed by its name.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

INLINED=$FIRMWARE/inlined.elf

@test "inlined: every copy is timed through all its ranges, and callers are told apart" {
	local core elf region
	for core in m4 m0plus; do
		elf=$INLINED
		[[ $core == m4 ]] || elf=$FIRMWARE/inlined-m0.elf
		region=$(address_of "$elf" left_from)..$(address_of "$elf" left_to)
		measure_on --core "$core" --region "$region" "$elf" -- --clock 16MHz -n 24 --by caller --budget 'drive:max<=400' drive
		assert_json result.json '.timings[0] | .dropped == 0 and .exact
			and (.callers | map([.name, .count])) == [["right", 16], ["left", 8]]'
		assert_truth '(.calls | map(select(.name == "region").cycles) | unique) as $true | ($true | length) == 2
			and ($result.timings[0].calls | map(select(.caller == "left").cycles) | unique) == $true'
		assert_contains "$stderr" "inlined in 2 places"
		assert_untouched
	done
}

@test "inlined: in a recursive function, a pass ends in its own activation, and has its arguments" {
	local elf region
	for elf in "$FIRMWARE/inlined-O0.elf" "$INLINED"; do
		region=$(address_of "$elf" visit_from)..$(address_of "$elf" visit_to)
		measure_on --watch visit --watch "$region" "$elf" -- --clock 16MHz -n 6 "$region"
		# The simulator's passes know no recursion, so the innermost tells what visit() adds to one.
		assert_truth '[.calls[] | select(.entry_halts + .inner_halts + .return_halts == 0)] | map(select(.name == "visit").cycles) as $visits
			| (($visits | min) - (map(select(.name != "visit").cycles) | min)) as $rest
			| $result.timings[0] | .dropped == 0 and .max == ($visits | max) - $rest'
	done
	measure_on "$INLINED" -- --clock 16MHz -n 6 descend
	assert_json result.json '.timings[0].slowest | .parameters[0].value == "3" and (.backtrace | map(.function))[:3] == ["descend", "visit", "main"]'
}

@test "inlined: on a Cortex-M0+, a copy can hold a switch or lie in one" {
	local elf=$FIRMWARE/inlined-m0.elf
	measure_on --core m0plus --region "$(address_of "$elf" respond_from)..$(address_of "$elf" respond_to)" "$elf" -- -n 4 respond
	assert_truth '(.calls | map(select(.name == "region").cycles) | unique) == ($result.timings[0].calls | map(.cycles) | unique)'
	# No pass has the work that follows it, which takes over 900 cycles.
	measure_on --core m0plus "$FIRMWARE/inlined-m0Os.elf" -- -n 16 act
	assert_json result.json '.timings[0] | .dropped == 0 and .max < 900 and (.calls | map(.cycles) | unique | length) >= 6'
}

@test "inlined: a copy that ends in a tail call includes that call, and mixing is named" {
	measure_on --watch ends_in_copy "$INLINED" -- --clock 16MHz -n 4 hand_over
	assert_truth '(.calls | map(select(.name == "ends_in_copy").cycles) | unique) == ($result.timings[0].calls | map(.cycles) | unique)'
	assert_contains "$stderr" "mixed it with its caller's code"
}

@test "inlined: a function that is kept too has both kinds of call" {
	measure_on "$INLINED" -- --clock 16MHz -n 6 both
	assert_json result.json '.timings[0].calls | map(.cycles > 500) | sort == [false, false, false, true, true, true]'
}

@test "clones are timed with their function, and no max budget passes without them" {
	local name
	for name in original cloned; do
		measure_on "$INLINED" -- --clock 16MHz -n 6 $name
		assert_truth '(.calls | map(select(.entry_halts > 0 and .return_halts > 0).cycles) | unique) as $true | ($true | length) == 2
			and ($result.timings[0] | .name == "'$name'" and .dropped == 0 and (.calls | map(.cycles) | unique) == $true)'
	done
	for name in original both; do
		STATUS=1 measure_on --core m33 "$INLINED" -- --clock 16MHz --swo 8M -n 6 --budget "$name:max<=200" $name
		assert_json result.json '.timings[0].max < 200 and .budgets[0].verdict == "undecided"'
	done
}

@test "inlined: copies that outnumber the breakpoints take turns, and no max budget passes" {
	STATUS=1 measure_on "$INLINED" -- --clock 16MHz -n 20 --budget 'pulse:max<=1000' pulse
	assert_json result.json '(.timings[0].calls | map(.cycles) | unique | length) == 10 and .budgets[0].verdict == "undecided"'
	assert_contains "$stderr" "took turns"
}

@test "inlined: merged calls, and a method without halts, are refused with the cause" {
	run -2 cyccnt measure -e "$INLINED" tick
	assert_contains "$output" "several calls of it are merged"
	run -2 cyccnt measure -e "$INLINED" --no-halt pulse
	assert_contains "$output" "with halts"
	assert_contains "$output" ": region 0x"
}
