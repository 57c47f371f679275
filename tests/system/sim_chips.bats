#!/usr/bin/env bats
# The peripherals of the simulator's chips.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # $ is for Tcl or an inner shell; helpers set $shown and $output
load sim_helpers

@test "TIM1 needs its clock, and then counts and holds its output settings" {
	outputs='mww 0x40010044 0x8000; mww 0x40010020 5; mww 0x40010000 1; show [mrw 0x40010044] [mrw 0x40010020]'
	moves='set before [mrw 0x40010024]; show [expr {[mrw 0x40010024] != $before}]'
	bare_on "$outputs; $moves; mww 0x40023844 1; $outputs; mww 0x40010028 100; $moves
		mww 0xe000edf0 0xa05f0003; $moves; mww 0xe004200c 1; $moves" "$COUNTED"
	assert_shown '0 0 0 8000 5 1 1 0'
}

# boot SIMULATOR_ARGUMENTS...: lets the firmware run for the 10 ms before a command starts.
boot() {
	run -0 --separate-stderr cyccnt-sim --truth truth.json "$@" -- true
	assert_empty "$output"
	assert_truth '.faults == 0'
}

@test "vendors' start-up code gets through, and its UART goes to standard error as clean lines" {
	boot "$FIRMWARE/vendor.elf"
	assert_contains "$stderr" "uart 0: timer up?[2J"$'\n'
	boot --chip stm32g0 "$FIRMWARE/vendor-g0.elf"
	assert_contains "$stderr" "uart 0: timer up"
	boot --chip nrf52 "$FIRMWARE/vendor-nrf52.elf"
	assert_contains "$stderr" "uart 0: timer up"
	boot --chip rp2040 "$FIRMWARE/vendor-rp2040.elf"
	assert_contains "$stderr" "uart 0: timer divider rom up"
}

@test "a wait for a register that is not modelled is named once, with its line, and --stub ends it" {
	line=$(grep -n 'spins here' "$TOP/tests/firmware/vendor.c" | cut -d: -f1)
	boot --no-uart "$FIRMWARE/vendor.elf"
	assert_equal "$(wc -l <<<"$stderr")" 1
	assert_contains "$stderr" "await_adc (vendor.c:$line) keeps reading the register at 0x40012440"
	assert_contains "$stderr" "--stub 0x40012440=VALUE"
	boot --stub 0x40012440=2 "$FIRMWARE/vendor.elf"
	assert_contains "$stderr" "uart 0: converted"
	assert_lacks "$stderr" "keeps reading"
	for stub in 0x40012440 0x20000000=1 0x40012441=1 0x40012440=VALUE; do
		run -125 cyccnt-sim --stub "$stub" "$FIRMWARE/vendor.elf" -- true
		assert_contains "$output" "--stub: "
	done
}

@test "an RP2040 image starts behind its second-stage loader, and a missing ROM function is named" {
	cat >pico.s <<-'END'
		.thumb
		.global _start
		.fill 64, 4, 0x4b32b501
		.word 0x20042000, reset
		.thumb_func
		_start: udf 0
		.type reset, %function
		reset: mov r2, #0x14
		ldrh r0, [r2]
		ldrh r2, [r2, #4]
		mov r1, #1
		blx r2
		blx r0
	END
	arm-none-eabi-gcc -mcpu=cortex-m0plus -nostdlib -Wl,-Ttext=0x10000000 -o pico.elf pico.s
	run -0 cyccnt-sim --chip rp2040 pico.elf -- true
	assert_contains "$output" "reset (0x10000114) calls a function that the simulated boot ROM lacks"
}
