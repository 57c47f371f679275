#!/usr/bin/env bats
# What a figure counts, and that the firmware survives. The functions of needs.c fault if they are kept waiting.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

NEEDS=$FIRMWARE/needs.elf
SLOW=(--clock 4MHz)

# assert_waits NAME...: those have waited in every call, and no other timing in any.
assert_waits() {
	assert_json result.json '[.timings[] | select(any(.calls[]; .waited)) | .name] == ($names | split(" "))
		and all(.timings[]; (.calls | map(.waited) | unique) == [.counts == "elapsed"])' --arg names "$*"
}

@test "own time: a timer that is pending at every stop is left out, also of a long call" {
	measure_on "$NEEDS" -- --clock 16MHz -n 4 plain lengthy calls_kernel EXTI0_IRQHandler
	for name in plain lengthy calls_kernel EXTI0_IRQHandler; do assert_exact $name 4; done
	assert_waits
	assert_json result.json 'all(.timings[]; .min == .max)'
	assert_untouched
}

@test "own time: a call that needs an interrupt gets it, and is timed with its wait" {
	measure_on "$NEEDS" -- --clock 16MHz -n 3 yields raises triggers
	for name in yields raises triggers; do assert_exact $name 3; done
	assert_waits yields
	assert_json result.json '[.notes[] | select(test("peripherals run on")) | split(":")[0]] == ["yields"]'
	assert_untouched
	for name in spins sleeps; do
		measure_on "$NEEDS" -- --clock 16MHz -n 3 $name
		assert_exact $name 3 1
		assert_waits $name
		assert_untouched
	done
}

@test "own time: a wait with a short time-out gets its interrupt, and a loop that polls a peripheral is not disturbed" {
	for build in m4:strict m0plus:m0; do
		measure_on --core "${build%:*}" --probe stlink --watch polls_timer --watch waits_briefly "$FIRMWARE/patience-${build#*:}.elf" -- \
			--clock 16MHz -n 2 waits_briefly waits_by_pointer polls_timer computes
		for name in waits_briefly waits_by_pointer computes; do assert_exact $name 2 1; done
		assert_waits waits_briefly waits_by_pointer
		assert_truth '[.calls[] | select(.entry_halts == 0)] as $free | $result.timings[0, 2] | .name as $name
			| .min == .max and .min == first($free[] | select(.name == $name) | .cycles)'
		assert_untouched
	done
}

@test "own time: a long wait for a peripheral is as long as in a free run, or has bounds that hold that" {
	local name elf=$FIRMWARE/patience-long.elf
	for name in polls_and_calls polls_long_by_pointer polls_long; do
		on_board --watch $name "$elf" -- cyccnt-sim --control 'wait calls_returned 2'
		free=$(jq '.boards[0].calls[1].cycles' truth.json)
		measure_on --latency 1ms "$elf" -- --clock 16MHz -n 3 $name
		assert_json result.json '.timings[0] | .exact and .count == 3 and .min > $free - 16 and .max < $free + 16' --argjson free "$free"
		measure_on --latency 1ms "$elf" -- --clock 16MHz -n 1 $name
		assert_json result.json '.timings[0] | .low <= $free and $free <= .high' --argjson free "$free"
	done
	measure_on --latency 1ms "$elf" -- --clock 16MHz -n 3 --mask-irq polls_long
	assert_json result.json 'all(.timings[0].calls[]; .low <= $free and $free <= .high)' --argjson free "$free"
}

@test "own time: a wait in the first call only, or a delay on the cycle counter, is no wait for a peripheral" {
	measure_on --start-halted "$FIRMWARE/patience-long.elf" -- --clock 16MHz -n 3 sets_up_once
	assert_json result.json '.timings[0] | .counts == "own" and .count == 3 and .exact and .max < 1000'
	measure_on --clock 1MHz "$FIRMWARE/delay.elf" -- --clock 1MHz -n 1 delay_cycles
	assert_exact delay_cycles 1
	assert_waits
}

@test "own time: --with-irq counts the interrupts, and --mask-irq drops a call that needs one" {
	measure_on "$NEEDS" -- --clock 16MHz -n 3 --with-irq lengthy
	assert_exact lengthy 3
	assert_json result.json '.timings[0] | .counts == "elapsed" and all(.calls[]; .interrupted)'
	STATUS=4 measure_on "$NEEDS" -- --clock 16MHz -n 3 --mask-irq yields
	assert_json result.json '.timings[0] | .count == 0 and .dropped > 0'
	assert_untouched
}

@test "own time: diff does not compare it with elapsed time" {
	on_board "$NEEDS" -- bash -c 'cyccnt measure -e "$1" --clock 16MHz -n 3 -o own.cyc lengthy &&
		cyccnt measure -e "$1" --clock 16MHz -n 3 --with-irq -o elapsed.cyc lengthy' - "$NEEDS"
	run -1 cyccnt diff --max-regression 5% own.cyc elapsed.cyc
	assert_contains "$output" unlike
}

@test "own time: a named function inside another, and calls by caller" {
	measure_on "${SLOW[@]}" "$FIRMWARE/habits.elf" -- --clock 4MHz -n 70 --by caller usual_way two_callers
	assert_exact usual_way 70
	assert_exact two_callers 70
	assert_json result.json '.timings[1] | (.callers | map(.count) | add) == 70
		and any(.callers[]; .name | startswith("usual_way"))'
}

@test "own time: two tasks in one function, by task" {
	measure_on "${SLOW[@]}" "$FIRMWARE/rtos.elf" -- --clock 4MHz -n 40 --by task crunch
	assert_same_calls crunch 40
	assert_json result.json '.timings[0].tasks | (map(.name) | sort) == ["motor", "radio"]
		and (map({(.name): .}) | add | .motor.max < .radio.min)'
	assert_untouched
}

@test "own time: semihosting is answered, inside a timed call and outside" {
	measure_on "${SLOW[@]}" "$FIRMWARE/needs-talks.elf" -- --clock 4MHz -n 3 plain talks
	assert_exact plain 3
	assert_json result.json '.timings[1] | .count == 3 and .exact'
	assert_truth '.faults == 0 and (.state.halted | not) and .debugger.memory_writes == 0'
}

@test "own time: after a reset while a semihosting call is served, the firmware boots" {
	local packets elf=$FIRMWARE/needs-talks.elf
	for packets in {2..24..2}; do
		STATUS=4 on_board "${SLOW[@]}" --probe jlink --latency 1ms "$elf" -- "${DURING[@]}" \
			"sim wait halts 72; sim wait packets +$packets; sim reset; sim wait packets +60; kill -INT \$pid" \
			cyccnt measure -e "$elf" --clock 4MHz -n 100000 talks
		assert_truth '.faults == 0 and .resets == 1'
	done
}

@test "own time: after a reset while stops are calibrated, the firmware does not boot with interrupts held off" {
	for probe in jlink cmsis-dap; do
		measure_on --probe $probe --reset-at-halt 17 --reset-wipes units "$NEEDS" -- --speed 200k --clock 16MHz -n 3 plain
		assert_exact plain 3
		assert_untouched
	done
}

@test "own time: a comparator that the firmware takes in mid-run stays the firmware's" {
	on_board "$NEEDS" -- "${DURING[@]}" 'sim wait halts 80; sim raise 29' \
		cyccnt measure -e "$NEEDS" --format json --clock 16MHz -n 30 plain yields
	assert_exact plain 30 1
	assert_truth '.faults == 0 and .state.watchpoints == 1'
}

@test "own time: a stop whose cost has a refill or a rare extra cycle gives bounds that hold the truth" {
	for quirk in '--halt-refill 2' '--halt-hiccup 40'; do
		# shellcheck disable=SC2086 # an option and its value
		measure_on $quirk --watch plain "$NEEDS" -- --clock 16MHz -n 50 plain
		assert_bounded plain 50 1
	done
	STATUS=3 measure_on --halt-counter runs "$NEEDS" -- --clock 16MHz plain
	assert_contains "$stderr" "runs on in a halt"
}

@test "a run that halts ends when a motor starts" {
	STATUS=3 on_board "$NEEDS" -- "${DURING[@]}" 'sim wait halts 80; sim raise 7' \
		cyccnt measure -e "$NEEDS" --format json --clock 16MHz -n 1000000 plain
	assert_contains "$stderr" "the outputs of TIM1 have gone live"
	assert_exact plain "$(jq '.timings[0].count' result.json)" 1
	assert_untouched
}

@test "when calls stop coming, the message says where the core is" {
	STATUS=4 measure_on "${SLOW[@]}" "$FIRMWARE/needs-m0.elf" -- --clock 4MHz --timeout 200ms spins
	assert_json result.json '.timings[0].count == 0'
	[[ $stderr$output == *"in "@(lengthy|plain|main)* ]] || fail "$stderr" "$output"
}

@test "SysTick: one that is off is borrowed, and given back" {
	measure_on --core m0plus "$FIRMWARE/needs-m0.elf" -- --clock 16MHz -n 4 plain lengthy yields
	for name in plain lengthy yields; do assert_exact $name 4; done
	assert_truth '.state | .systick_csr % 8 == 0 and .systick_reload == 0'
	assert_untouched
}

@test "SysTick: the firmware's own is only read, also in a call that spans several ticks" {
	for image in m0tick m0timer; do
		measure_on --core m0plus "$FIRMWARE/needs-$image.elf" -- --clock 16MHz -n 3 plain lengthy
		assert_exact plain 3
		assert_exact lengthy 3
		assert_truth '.state | .systick_csr % 8 == 7 and .systick_reload == 15999'
		assert_untouched
	done
	measure_on --core m0plus "$FIRMWARE/needs-m0tick.elf" -- --clock 16MHz -n 3 spins
	assert_exact spins 3 1
}

@test "SysTick: its handler may lie at address 0" {
	measure_on --core m7 --no-cyccnt "$FIRMWARE/zero-tick.elf" -- --clock 16MHz -n 3 --with-irq spin
	assert_bounded spin 3 3
	assert_json result.json 'all(.timings[0].calls[]; .high - .low < 100)'
}

@test "SysTick: the next command gives it back after kill -9" {
	on_board --core m0plus "$FIRMWARE/needs-m0.elf" -- bash -c '"$@"; cyccnt-sim --control truth >killed.json
		cyccnt info --clock 16MHz' - "${DURING[@]}" 'sim wait halts 100; kill -KILL $pid' \
		cyccnt measure -e "$FIRMWARE/needs-m0.elf" --clock 16MHz -n 100000 plain
	assert_json killed.json '.. | .systick_csr? // empty | . % 8 == 5'
	assert_truth '.state | .systick_csr % 8 == 0 and .systick_reload == 0'
	assert_untouched
}

# bats test_tags=realtime
@test "SysTick: the clock is measured by it, borrowed or in use" {
	for image in m0 m0tick; do
		on_board_in_time --core m0plus --clock 2MHz "$FIRMWARE/needs-$image.elf" -- cyccnt info --format json
		assert_json result.json '.clock_source == "measured" and (.clock_hz / 2e6 - 1 | fabs) <= .clock_error + 0.002
			and .abilities.measure.available'
		assert_truth '.debugger.halts == 0'
		assert_untouched
	done
}
