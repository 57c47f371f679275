#!/usr/bin/env bats
# The ST-Link back end, the virtual ST-Link as other programs see it, and --speed auto.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim
load nohalt

CASES=$FIRMWARE/cases.elf

assert_protocol_kept() {
	assert_untouched
	assert_truth '.debugger.violations == 0'
}

@test "st-info and both of OpenOCD's drivers accept the virtual V2, V2-1 and V3, by the serial that cyccnt lists" {
	for probe in stlink-v2 stlink stlink-v3; do
		on_board --clock 1MHz --probe "$probe" "$CASES" -- bash -ec 'cyccnt probes --format json
			st-info --probe >st-info.txt
			for driver in stlink stlink-dap; do
				openocd -c "gdb_port disabled; tcl_port disabled; telnet_port disabled" -f "interface/$driver.cfg" \
					-c "adapter serial $(st-info --serial)" -f target/stm32f4x.cfg \
					-c "init; halt; echo \"CPUID [read_memory 0xe000ed00 32 1]\"; resume; exit" 2>"$driver.txt"
			done'
		assert_json result.json '.probes[0].serial | length > 0'
		assert_contains "$(cat st-info.txt)" "serial:     $(jq -r '.probes[0].serial' result.json)"
		assert_contains "$(cat st-info.txt)" 0x0413
		assert_contains "$(cat stlink.txt)" "CPUID 0x410fc241"
		assert_contains "$(cat stlink-dap.txt)" "CPUID 0x410fc241"
		assert_truth '.debugger | .halts >= 2 and .violations == 0'
	done
}

@test "the virtual ST-Link counts a transfer across 1 KiB, and refuses it under the other reading" {
	for contrary in off:0 on:1; do
		STATUS=${contrary#*:} on_board --clock 1MHz --probe stlink --stlink-contrary="${contrary%:*}" "$CASES" -- \
			openocd -c 'gdb_port disabled; tcl_port disabled; telnet_port disabled' -f interface/stlink.cfg \
			-f target/stm32f4x.cfg -c 'init; read_memory 0x080003f0 32 8; exit'
		assert_truth '.debugger.violations == 1'
	done
}

@test "calls are exact on each model and firmware, under both readings and behind any port, without OpenOCD" {
	mkdir bin
	printf '#!/bin/sh\nexit 1\n' >bin/openocd
	chmod +x bin/openocd
	for board in stlink-v2 "stlink --stlink-contrary --ap 1" "stlink-v3 --stlink-contrary --core m7 --ap 8" \
		"stlink --stlink-firmware 28 --ap 2" "stlink-v2 --stlink-firmware 14"; do
		# shellcheck disable=SC2046,SC2086 # several options
		PATH=$PWD/bin:$PATH measure_on --latency 20us --clock 4MHz --probe $board "$CASES" -- --clock 4MHz -n 5 $([[ $board != *"--ap 8" ]] || echo --ap 8) leaf
		assert_exact leaf 5
		assert_protocol_kept
	done
}

@test "lists that would go around the data cache are not used, and a core that answers while it runs is timed exactly" {
	on_board --probe stlink --list-resets-csw --latency 20us --core m7 --data-cache --clock 1MHz "$FIRMWARE/cases-m7.elf" -- \
		cyccnt sample -e "$FIRMWARE/cases-m7.elf" --task-var SystemCoreClock -t 100ms
	assert_contains "$output" f42400
	measure_on --probe stlink --live-registers "$FIRMWARE/needs.elf" -- --clock 16MHz -n 10 plain
	assert_exact plain 10
}

@test "old firmware works, with advice to update it, unless it cannot read the core's memory rightly" {
	on_board --clock 1MHz --latency 20us --probe stlink --stlink-firmware 29 "$CASES" -- cyccnt info --clock 1MHz
	assert_contains "$output" "V2J29"
	assert_contains "$output" "STM32CubeProgrammer"
	on_board --clock 1MHz --probe stlink --stlink-firmware 29 "$CASES" -- cyccnt sample -t 50ms
	assert_contains "$output$stderr" "STM32CubeProgrammer"
	assert_protocol_kept
	STATUS=3 on_board --probe stlink-v2 --stlink-firmware 17 --core m7 "$CASES" -- cyccnt info
	assert_contains "$stderr" "too old for this core; update its firmware"
}

# bats test_tags=realtime
@test "samples give the true shares, also when the target keeps answering WAIT" {
	for board in "stlink --latency 1ms" "stlink-v3 --wait 25"; do
		# shellcheck disable=SC2086 # several options
		sample_until 30000 --probe $board "$CASES" --
		assert_true_profile 3
		assert_truth '.debugger.halts == 0'
		assert_protocol_kept
	done
}

# bats test_tags=realtime
@test "after kill -9 in the middle of SWO, the next command traces, at a rate that the V2 can do" {
	on_board_in_time --probe stlink-v2 --core m33 --clock 4MHz --watch work "$FIRMWARE/nohalt.elf" -- bash -c '
		trace=(cyccnt measure -e "$1" --clock 4MHz --swo 8M --method trace --format json)
		"${trace[@]}" -n 1000000 work >/dev/null & pid=$!
		cyccnt-sim --control "wait trace_packets 200"; kill -KILL $pid; wait $pid
		"${trace[@]}" -n 10 work' - "$FIRMWARE/nohalt.elf"
	assert_traced work 10
	assert_truth '.debugger.halts == 0'
	assert_untouched
}

@test "a probe that a killed program left waiting for a payload is reset" {
	on_board --clock 1MHz --probe stlink --stlink-stuck "$CASES" -- cyccnt info --clock 1MHz
	assert_contains "$output" Cortex-M4
	assert_protocol_kept
}

@test "a target without power is named as that" {
	STATUS=3 on_board --probe stlink-v3 --no-power "$CASES" -- cyccnt info
	assert_contains "$stderr" "the target has no power: the ST-Link measures 0.00 V"
}

@test "info finds the clock that the wires take, and --speed auto uses it, on every native probe" {
	for probe in cmsis-dap:16000000 jlink:16000000 stlink-v3:8000000; do
		on_board --clock 1MHz --probe "${probe%:*}" --max-swd 20MHz "$CASES" -- bash -ec '
			cyccnt info --clock 1MHz --format json >default.json; cyccnt info --clock 1MHz --speed auto --format json'
		assert_json default.json ".speed_hz <= 4000000 and .max_speed_hz == ${probe#*:} and .abilities.faster_clock.available"
		assert_json result.json ".speed_hz == ${probe#*:}"
		assert_untouched
	done
	STATUS=2 on_board "$CASES" -- cyccnt info --speed auto -p openocd
	assert_contains "$stderr" "give a frequency"
}

@test "--speed auto starts below the default on poor wires, and steps down when errors come" {
	on_board --clock 1MHz --probe stlink --max-swd 1MHz "$CASES" -- cyccnt info --clock 1MHz --speed auto --format json
	assert_json result.json '.speed_hz == 950000'
	STATUS=4 on_board --probe stlink-v3 "$CASES" -- "${DURING[@]}" 'sim wait halts 90; sim set max-swd 10MHz; sim wait halts +40; kill -INT $pid' \
		cyccnt measure -e "$CASES" --clock 16MHz --speed auto -n 1000000 fixed
	assert_contains "$output$stderr" "the SWD clock is 24 MHz, chosen automatically"
	assert_contains "$output$stderr" "the SWD clock was lowered to 8 MHz"
	assert_protocol_kept
}
