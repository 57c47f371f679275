#!/usr/bin/env bats
# cyccnt measure by the halt method.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

CASES=$FIRMWARE/cases.elf

@test "measure: several functions in one run are each exact" {
	measure_on "$CASES" -- -n 30 leaf recurse SysTick_Handler qsort
	for name in leaf recurse SysTick_Handler qsort; do
		assert_exact "$name" 30 1
	done
	assert_untouched
}

@test "measure: the JSON has the documented shape, and its statistics follow from the true calls" {
	measure_on "$CASES" -- -n 41 qsort
	assert_json result.json '.schema == 1 and .resets == 0 and .seconds > 0 and .cycles > 0 and .clock_hz > 0
		and (has("functions") or has("samples") | not)'
	assert_json result.json '($true | map(.cycles) | sort) as $c | .timings[0]
		| .method == "halt" and .count == 41 and .min == $c[0] and .median == $c[20] and .max == $c[40]
		and (.mean - ($c | add / 41) | fabs) < 0.01' --argjson true "$(true_calls qsort)"
}

@test "measure: the text shows cycles, time, a histogram and the cost" {
	on_board "$CASES" -- cyccnt measure -e "$CASES" --clock 16MHz --mask-irq -n 50 leaf
	local min
	min=$(true_calls leaf | jq 'map(.cycles) | min')
	[[ $output =~ cycles\ +$min\  ]]
	assert_contains "$output" "$(awk "BEGIN { printf \"%.4g us\", $min / 16 }")"
	assert_contains "$output" "####"
	assert_contains "$output" "Cost: $(jq '.boards[0].debugger.halts' truth.json) halts"
}

@test "measure: a short call takes one round trip" {
	on_board --packet-size 64 --latency 1ms "$CASES" -- bash -c '
		cyccnt measure -e "$1" --clock 16MHz -n 1 fixed && cyccnt-sim --control truth >one.json &&
		cyccnt measure -e "$1" --clock 16MHz -n 301 fixed' - "$CASES"
	assert_contains "$output" "301 calls"
	assert_truth ".debugger.round_trips - 2 * $(jq '.boards[0].debugger.round_trips' one.json) <= 300 * 1.1"
}

@test "measure: the overhead of a stop is calibrated, not assumed" {
	measure_on --halt-overhead 17 "$CASES" -- --clock 16MHz -n 20 recurse
	assert_exact recurse 20
	assert_json result.json '.timings[0].overhead == 17'
}

@test "measure: an overhead that varies gives bounds that hold the truth" {
	measure_on --halt-jitter 2 "$CASES" -- --clock 16MHz -n 100 leaf
	assert_bounded leaf 100 0
	assert_json result.json '.timings[0].exact == false'
}

@test "measure: a core that is slow to hand over its registers is waited for" {
	measure_on --register-delay 100us "$CASES" -- --clock 16MHz -n 20 recurse SysTick_Handler
	assert_exact recurse 20 1
	assert_exact SysTick_Handler 20 1
}

@test "measure: a region by addresses and by lines" {
	local from to lines
	from=$(address_of "$CASES" region_from) to=$(address_of "$CASES" region_to)
	lines=$(grep -n 'region: ' "$TOP/tests/firmware/cases.c" | awk -F: '{ printf "%scases.c:%d", (NR > 1 ? ".." : ""), $1 }')
	for what in "$from..$to" "$lines"; do
		measure_on --region "$from..$to" "$FIRMWARE/cases.elf" -- --clock 16MHz -n 20 "$what"
		assert_exact "$(jq -r '.timings[0].name' result.json)" 20 0 region
		assert_json result.json ".timings[0] | .address == $((from)) and .end_address == $((to))"
	done
}

@test "measure: an address works without an ELF, even at a loop head" {
	on_board "$CASES" -- cyccnt measure --format json --clock 16MHz -n 20 "$(address_of "$CASES" loop_head)"
	assert_exact "$(jq -r '.timings[0].name' result.json)" 20 1 loop_head
}

@test "measure: --mask-irq keeps every interrupt out, and unmasks afterwards" {
	measure_on "$FIRMWARE/pending.elf" -- --clock 16MHz --mask-irq -n 30 qsort
	assert_exact qsort 30
	assert_json result.json '.timings[0] | .masked and all(.calls[]; .interrupted | not)'
	assert_untouched
}

@test "measure: the slowest call comes with its caller and arguments" {
	measure_on "$CASES" -- --clock 16MHz --mask-irq -n 30 qsort
	# sort_some() calls qsort(words, count, 4, compare_words).
	assert_json result.json '.timings[0] | .slowest.cycles == .max and .slowest.caller == "sort_some"
		and .slowest.arguments[2:] == [4, $compare + 1]' --argjson compare $(($(address_of "$CASES" compare_words)))
}

@test "measure: a region that starts before the prologue of a recursive function ends in the same call" {
	local elf=$FIRMWARE/cases-O0.elf to
	to=0x$(arm-none-eabi-objdump -d --disassemble=recurse "$elf" | awk '/\tmov\tr0, r3/ { at = $1 } END { sub(/:/, "", at); print at }')
	measure_on --watch recurse "$elf" -- --clock 16MHz -n 12 "$(address_of "$elf" recurse)..$to"
	# Each pass is a call that was stopped at its entry, less the same epilogue.
	assert_truth '[.calls[] | select(.name == "recurse" and .entry_halts > 0) | .own_cycles] as $true
		| [$result.timings[0].calls[].cycles] as $passes
		| ($passes | length) == 12 and any(range(4; 20); . as $epilogue | all($passes[]; . + $epilogue | IN($true[])))'
}

@test "measure: exact while a quarter of all requests are answered WAIT" {
	measure_on --wait 25 "$CASES" -- --clock 16MHz -n 50 recurse
	assert_exact recurse 50
}

@test "measure: --ap names the access port, and without it the core is found" {
	measure_on --ap 2 "$CASES" -- --clock 16MHz --ap 2 -n 5 leaf
	assert_exact leaf 5
	measure_on --ap 2 "$CASES" -- --clock 16MHz -n 5 leaf
	assert_exact leaf 5
	STATUS=3 measure_on --ap 2 "$CASES" -- --ap 1 leaf
	assert_contains "$stderr" "access port 1"
}

@test "measure: the progress line is for terminals only" {
	on_board "$CASES" -- script -qec "cyccnt measure -e '$CASES' --clock 16MHz --mask-irq -n 600 leaf" /dev/null
	assert_contains "$output" " of 600 calls"
	measure_on "$CASES" -- --clock 16MHz --mask-irq -n 600 leaf
	assert_empty "$stderr"
}
