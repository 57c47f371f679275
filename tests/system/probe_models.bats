#!/usr/bin/env bats
# Probes that differ from Arm's reference firmware, and what every probe owes the chip.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run sets
load helpers
load sim

CASES=$FIRMWARE/cases.elf

@test "calls are exact on probes that count, match or name themselves in their own way" {
	for model in dap-rs orbtrace wch-link; do
		measure_on --dap-model "$model" --clock 1MHz "$CASES" -- --clock 1MHz -n 8 leaf
		assert_exact leaf 8 1
		assert_untouched
	done
}

@test "an old debugprobe gets one command at a time, and advice to update" {
	on_board --dap-model old-debugprobe --packet-size 64 --packet-count 2 --clock 1MHz "$CASES" -- \
		cyccnt sample -t 100ms
	assert_contains "$stderr" "debugprobe 2.3.1"
	assert_truth '.debugger | .pcsr_reads > 0 and .round_trips == .packets'
}

@test "an EDBG keeps its clock after waking the port" {
	on_board --dap-model edbg --clock 1MHz "$CASES" -- cyccnt sample --speed 4MHz -t 100ms
	# At its default clock, a read takes 2,300 cycles.
	assert_truth '.sampled.cycles / .debugger.pcsr_reads < 1000'
}

@test "SWO falls back to a rate that arrives whole" {
	measure_on --core m33 --clock 2MHz --swo-limit 1.5MHz --watch fixed "$FIRMWARE/cases-m33.elf" -- \
		--clock 2MHz --swo 2M --method trace -n 3 fixed
	assert_json result.json '.timings[0].count == 3'
}

@test "the debug port is left without power, unless the core is left halted" {
	for probe in cmsis-dap jlink stlink; do
		on_board --probe "$probe" --clock 1MHz "$CASES" -- cyccnt info
		assert_truth '.state.port_powered | not'
	done
	on_board --start-halted --clock 1MHz "$CASES" -- cyccnt info
	assert_truth '.state | .port_powered and .halted'
}

@test "variables behind a data cache are read as the core sees them, also through OpenOCD" {
	for way in native openocd; do
		CYC_WAY=$way on_board --core m7 --data-cache --clock 1MHz "$FIRMWARE/cases-m7.elf" -- \
			cyccnt sample -e "$FIRMWARE/cases-m7.elf" --task-var SystemCoreClock -t 100ms
		assert_contains "$output" f42400
	done
}

@test "an ST-Link finds a core behind AP 1, and OpenOCD's high-level driver gets advice and reconnects" {
	on_board --probe stlink --chip unknown --ap 1 --clock 1MHz "$CASES" -- cyccnt info
	assert_contains "$output" "AP 1"
	printf '%s\n' 'source [find interface/stlink.cfg]' 'source [find target/stm32f4x.cfg]' >board.cfg
	on_board --probe stlink --clock 1MHz "$CASES" -- "${DURING[@]}" \
		'sim wait pcsr_reads 30; sim drop-link; sim wait pcsr_reads +30; kill -INT $pid' cyccnt sample -f board.cfg
	assert_contains "$stderr" "stlink-dap.cfg"
}
