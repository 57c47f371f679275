#!/usr/bin/env bats
# cyccnt irq.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim
load nohalt

BUSY=$FIRMWARE/interrupts.elf
QUIET=$FIRMWARE/interrupts-quiet.elf

# irq_on [SIM_OPTION...] ELF -- ARGUMENT...
irq_on() {
	job_on irq --watch-irqs "$@" --clock 16MHz
}

# assert_latencies EXCEPTION COUNT: they are true ones, in order, from the model's 12 cycles up into the
# critical section of 500.
assert_latencies() {
	assert_json result.json '.irqs[] | select(.exception == $number) | .latency
		| .count == $count and .min == 12 and .max > 400 and .max < 600' --argjson number "$1" --argjson count "$2"
}

@test "irq: traced durations, own times and periods are true, with nesting and tail-chaining" {
	irq_on "$BUSY" -- --swo 8M -n 400
	assert_exceptions
	assert_json result.json '[.irqs[] | [.exception, .irq, .name, .count]] | sort
		== [[15, -1, "SysTick_Handler", 400], [44, 28, "TIM2_IRQHandler", 400], [45, 29, "TIM3_IRQHandler", 400]]'
	assert_json result.json '.irqs[] | select(.exception == 15) | .duration.max > .own.max and .period.max > .period.min'
	assert_json result.json '.irqs[] | select(.exception == 15) | .duration | .interrupted.min > .clean.max'
	assert_truth 'any(.exceptions[]; .chained)'
	assert_never_halted
}

@test "irq: an exception is named by handler, number or SysTick, on chips with their own SWO set-up" {
	for chip in nrf52 stm32f7 stm32l5; do
		irq_on --chip $chip "$BUSY" -- --swo 8M --no-halt -n 20 systick 28 TIM2_IRQHandler
		assert_json result.json '[.irqs[] | [.exception, .count]] | sort == [[15, 20], [44, 20]]'
		assert_exceptions
		assert_never_halted
	done
}

@test "irq: without SWO it halts at the enabled handlers, and says so" {
	irq_on "$BUSY" -- -n 10 --timeout 1s
	assert_contains "$stderr" "timed by halting"
	# The exception return takes 10 cycles.
	assert_json result.json '(.irqs | map(.exception) | sort) == [15, 44, 45] and all(.irqs[]; .exception as $number
		| .method == "halt" and .count == 10 and .duration.min == .duration.max
		and .duration.min == ([$truth[0].boards[0].exceptions[] | select(.number == $number) | .cycles] | min) + 10)' \
		--slurpfile truth truth.json
	assert_truth '.debugger.halts == $result.disturbance.halts'
	assert_untouched
}

@test "irq: --trigger finds the entry latency exactly, and the critical section in the maximum" {
	irq_on --halt-overhead 7 "$QUIET" -- --trigger -n 200 EXTI0_IRQHandler SysTick
	assert_latencies 22 200
	assert_latencies 15 200
	assert_contains "$stderr" "a pin's own delay"
	assert_contains "$stderr" "no work to do"
	assert_truth '.state | (.halted or .masked or .debug_enabled | not) and .breakpoints == 0'
}

@test "irq: --trigger-write requests it through the peripheral" {
	irq_on "$QUIET" -- --trigger-write 0x40013c10=1 -n 200 6
	assert_latencies 22 200
	assert_lacks "$stderr" "no work to do"
	assert_truth '.debugger.halts == $result.disturbance.halts and .state.itm_tcr == 0'
	STATUS=3 irq_on "$QUIET" -- --trigger-write 0x40013c10=2 6
	assert_contains "$stderr" "does not request EXTI0_IRQHandler"
	assert_truth '.state | (.halted | not) and .breakpoints == 0'
}

@test "irq: a handler that never runs is incomplete, and is not triggered unasked" {
	STATUS=4 irq_on "$QUIET" -- --swo 8M --timeout 300ms 6
	assert_contains "$stderr" "0 of 100 runs"
	assert_truth 'all(.exceptions[]; .number == 15)'
}

@test "irq: bad requests are refused, with the reason" {
	local wanted arguments reason
	while IFS='|' read -r wanted arguments reason; do
		# shellcheck disable=SC2086 # several arguments
		STATUS=$wanted irq_on "$QUIET" -- $arguments
		assert_contains "$stderr" "$reason"
		assert_truth '.debugger.halts == 0'
	done <<-'END'
		2|--trigger|name each
		2|--trigger --no-halt 6|--no-halt forbids
		2|--trigger-write 0x40013c10 6|is not ADDR=VALUE
		2|--trigger-write 0x40013c11=1 6|multiple of 4
		2|--method trace|add --swo
		3|--swo 8M --trigger 6|add --method halt
		2|main|not in the vector table
		2|Default_Handler|several exceptions
		2|400|no IRQ 400
		3|--trigger 28|has not enabled
	END
}

@test "irq: a handler at address 0 is timed" {
	on_board --clock 1MHz --core m7 "$FIRMWARE/zero.elf" -- cyccnt irq -e "$FIRMWARE/zero.elf" -n 3 --format json PendSV_Handler
	assert_json result.json '.irqs | map([.name, .duration.count]) == [["PendSV_Handler", 3]]'
}

@test "irq: an overflow of trace advises a higher --swo only where one can be had" {
	local irq=(cyccnt irq -e "$DEMO" --clock 16MHz -t 400ms --format json)
	on_board --itm-fifo 8 --probe stlink-v2 "$DEMO" -- "${irq[@]}" --swo 1M
	assert_contains "$stderr" "at 1,000,000 baud, and what it lost is not counted; raise --swo"
	on_board --itm-fifo 8 --probe stlink-v2 "$DEMO" -- "${irq[@]}" --swo 8M
	assert_contains "$stderr" "at 2,000,000 baud, and what it lost is not counted; a higher rate needs a faster probe"
	on_board --itm-fifo 8 --probe stlink-v3 "$DEMO" -- "${irq[@]}" --swo 16M
	assert_contains "$stderr" "at 16,000,000 baud, and what it lost is not counted; this is the chip's highest rate"
}

@test "irq: --freeze timers spares tries for latency that meet the timer's own request" {
	local irq=(cyccnt irq -e "$DEMO" --clock 16MHz --trigger -n 40 --format json 28) dropped
	on_board --latency 1ms "$DEMO" -- "${irq[@]}"
	dropped=$(jq '.irqs[0].drops.already_pending' result.json)
	assert_contains "$stderr" "$dropped tries met the firmware's own request"
	assert_contains "$stderr" "so try --freeze timers"
	on_board --latency 1ms "$DEMO" -- "${irq[@]}" --freeze timers
	assert_json result.json ".irqs[0] | .latency.count == 40 and (.drops.already_pending // 0) < $dropped"
	assert_lacks "$stderr" "try --freeze timers"
}

@test "irq: a longer -t is not advised when no interrupt is enabled" {
	STATUS=4 on_board --chip rp2040 "$FIRMWARE/pico.elf" -- cyccnt irq --clock 16MHz
	assert_contains "$stderr" "none is enabled now"
	assert_lacks "$stderr" "timed by halting"
}
