#!/usr/bin/env bats
# What both scripts count, and that the firmware survives it. The functions of needs.c fault if they are kept waiting.
# shellcheck disable=SC2016,SC2154 # Tcl's, gdb's and jq's variables; those that run sets
load helpers
load sim
load scripts

NEEDS=$FIRMWARE/needs.elf

# measure_in tcl|gdb SETUP "FUNCTION..." [SIM_OPTION...] ELF: two calls of each, after SETUP, which is Tcl.
# result.json holds, by name, [min, max, whether that is own time] of those with a figure.
measure_in() {
	local name script=$2
	[[ $1 == tcl ]] || script=$(sed -E 's/^cyccnt /cyc-/; t; s/^./monitor &/' <<<"$2")
	for name in $3; do
		if [[ $1 == tcl ]]; then
			script+=$'\n'"if {[catch {cyccnt measure $name -n 2} r]} {echo \$r} else {
				echo \"= $name \$r(min) \$r(max) [string equal \$r(counts) own]\"}"
		else
			script+=$'\n'"cyc-measure $name 2"$'\nif $cyc_count\n'"printf \"= $name %d %d %d\\n\", "$'$cyc_min, $cyc_max, !$cyc_elapsed\nend'
		fi
	done
	[[ $1 == gdb ]] || script=$'init\n'$script
	"$1_on" "$script" --clock 8MHz "${@:4}"
	sed -n 's/^= //p' <<<"$output" | jq -Rn '[inputs | split(" ") | {(.[0]): [.[1:][] | tonumber]}] | add // {}' >result.json
}

# assert_counts own|elapsed FUNCTION...: the figures are those of the last two calls that were stopped at both ends.
assert_counts() {
	local name
	for name in "${@:2}"; do
		assert_json result.json '.[$name] == ($true[-2:] | map(.cycles) | [min, max, if $counts == "own" then 1 else 0 end])' \
			--arg name "$name" --arg counts "$1" --argjson true "$(true_calls "$name")" || fail "$output"
	done
}

@test "own time leaves out a timer that is pending at every stop, and a call that needs an interrupt gets it" {
	for way in tcl gdb; do
		measure_in $way '' "plain lengthy calls_kernel EXTI0_IRQHandler yields raises triggers spins sleeps" "$NEEDS"
		assert_counts own plain lengthy calls_kernel EXTI0_IRQHandler
		assert_truth 'all(.calls[] | select(.name == "plain" or .name == "lengthy"); .interrupted | not)'
		assert_counts elapsed yields raises triggers spins sleeps
		assert_contains "$output" "2 of 2 calls slept, which is counted"
		assert_lacks "$output" "or more"
		assert_truth '.state.dbgmcu == 0'
		assert_as_found
	done
}

@test "a call that soon gives up on its interrupt is found to wait, and one that only starts a timer is not" {
	for way in tcl gdb; do
		measure_in $way '' "waits_briefly only_starts raises_high" --core m33 "$FIRMWARE/patience.elf"
		assert_counts elapsed waits_briefly raises_high
		assert_counts own only_starts
		assert_as_found
	done
}

@test "mask-irq off gives elapsed time, and on drops a call that yields, without harm" {
	for way in tcl gdb; do
		measure_in $way 'cyccnt mask-irq off' plain "$NEEDS"
		assert_counts elapsed plain
		assert_truth 'any(.calls[]; .interrupted)'
		measure_in $way 'cyccnt mask-irq on' yields "$NEEDS"
		assert_refused "Dropped 3: it needed an interrupt"
		assert_as_found
	done
}

@test "semihosting is served if OpenOCD is told to, and else skipped" {
	for way in tcl gdb; do
		measure_in $way $'reset halt\narm semihosting enable' "plain talks" "$FIRMWARE/needs-talks.elf"
		assert_counts own plain
		assert_json result.json '.talks[2] == 1'
		served=$(jq -c .talks result.json)
		assert_lacks "$output" skipped
		[[ $way == gdb ]] || assert_contains "$output" "still here"
		assert_truth '.faults == 0'
		measure_in $way 'reset halt' talks "$FIRMWARE/needs-talks.elf"
		assert_counts own talks
		assert_json result.json ".talks == $served"
		assert_contains "$output" "Semihosting calls that were skipped: 2"
	done
}

@test "the refill after a stop is taken off, and a counter that runs in a halt or stands in Secure code is named" {
	for way in tcl gdb; do
		measure_in $way '' plain --halt-refill 6 --core m33 --secure lengthy "$NEEDS"
		assert_counts own plain
		assert_contains "$output" "each stop costs 9 cycles"
		assert_contains "$output" "stands still in Secure code"
		assert_contains "$output" "cycles or more"
		measure_in $way '' plain --halt-counter runs "$NEEDS"
		assert_refused "runs on while the core is halted"
	done
}

@test "where the counter may stop in sleep a figure is a lower bound, and junk from a sleeping bus is not blamed on the ELF" {
	for way in tcl gdb; do
		measure_in $way '' idle --chip unknown --sleep-bus junk-memory "$DEMO"
		assert_contains "$output" "cycles or more"
	done
}

@test "live PWM outputs are not halted unless the user insists" {
	local live=$'mww 0x40023844 1\nmww 0x40010044 0x8000\nmww 0x40010020 1'
	for way in tcl gdb; do
		measure_in $way "$live" plain "$NEEDS"
		assert_refused "the PWM outputs of TIM1 are live"
		assert_truth '.calls_entered == 0'
		measure_in $way "$live"$'\ncyccnt method halt' plain "$NEEDS"
		assert_counts own plain
	done
}

@test "a comparator that the firmware takes in mid-run stays the firmware's" {
	for way in tcl gdb; do
		measure_in $way $'halt\nmww 0xe000e200 0x20000000' "plain lengthy" "$NEEDS"
		assert_counts own plain lengthy
		assert_truth '.state.watchpoints == 1'
	done
}

@test "on a Cortex-M0+, SysTick counts: borrowed, or in use and over several ticks" {
	for way in tcl gdb; do
		measure_in $way '' "plain lengthy yields" --core m0plus "$FIRMWARE/needs-m0.elf"
		assert_counts own plain lengthy
		assert_counts elapsed yields
		without_ticks=$(jq -c '{plain, lengthy}' result.json)
		measure_in $way '' "plain lengthy spins" --core m0plus "$FIRMWARE/needs-m0tick.elf"
		assert_json result.json "{plain, lengthy} == $without_ticks"
		assert_counts elapsed spins
		assert_as_found
		measure_in $way '' "plain lengthy raises" --core m0plus "$FIRMWARE/needs-m0timer.elf"
		assert_json result.json ".plain == $without_ticks.plain"
		assert_counts elapsed lengthy
		assert_as_found
	done
	tcl_on 'cyccnt measure plain; echo "SysTick [read_memory 0xe000e010 32 2]."' --core m0plus "$FIRMWARE/needs-m0.elf"
	assert_contains "$output" "SysTick 0x0 0x0."
}
