#!/usr/bin/env bats
# Every way in gives the simulator's true cycles for every shape of call, with halt overhead on.
load helpers
load sim
load scripts

# Firmware, function, true calls that may go unreported, options of the board.
CASES=(
	"cases leaf 0"
	"cases recurse 0"
	"cases tail_caller 0"
	"cases loop_head 1" # its first stop may be inside a call
	"cases shared_work 0"
	"cases SysTick_Handler 0"
	"cases qsort 0"
	"cases on_psp 0"
	"slow slow 0 --start-halted --cyccnt-start 4294917296" # it wraps 50,000 cycles after the reset
	"pending leaf 0"
	"pending recurse 0"
	"pending shared_work 0"
	"pending TIM2_IRQHandler 0"
)

# each_case WAY: calls WAY ELF FUNCTION SPARE [SIM_OPTION...] for every row.
each_case() {
	local row words
	for row in "${CASES[@]}"; do
		echo "case: $row"
		read -ra words <<<"$row"
		"$1" "$FIRMWARE/${words[0]}.elf" "${words[@]:1}"
		[[ $row != slow* ]] || assert_truth 'any(.calls[]; .start < 49000 and .start + .cycles > 50000)'
		[[ $row != pending*leaf* ]] || assert_truth "${PENDING:-.exceptions_taken > (.calls | length)}"
	done
}

# PROBE holds the board's options, and OPTIONS those of cyccnt.
by_command() {
	measure_on "${PROBE[@]}" "${@:4}" "$1" -- "${OPTIONS[@]}" --clock 16MHz -n "${CALLS:-25}" "$2"
	assert_exact "$2" "${CALLS:-25}" "$3"
	assert_json result.json '.timings[0] | .dropped == 0 and .overhead == 3'
}

@test "exact through a CMSIS-DAP probe with 512-byte packets" {
	PROBE=() OPTIONS=()
	each_case by_command
}

@test "exact through a CMSIS-DAP probe with two 64-byte buffers" {
	PROBE=(--packet-size 64 --packet-count 2 --latency 1ms) OPTIONS=()
	each_case by_command
}

@test "exact as elapsed time, with the interrupts" {
	PROBE=() OPTIONS=(--with-irq) CALLS=10 PENDING='any(.calls[]; .interrupted)'
	each_case by_command
}

@test "exact through a J-Link" {
	PROBE=(--probe jlink) OPTIONS=()
	each_case by_command
}

@test "exact through the OpenOCD back end" {
	PROBE=() OPTIONS=(-f interface/cmsis-dap.cfg -f target/stm32f4x.cfg) CALLS=8
	each_case by_command
}

by_tcl() {
	tcl_on "keep [cyccnt measure $2 8]" "${@:4}" "$1"
	assert_true_figures "$2" 8 "$3"
	assert_as_found
}

@test "exact through cyccnt.cfg" {
	each_case by_tcl
}

by_gdb() {
	gdb_on "cyc-measure $2 3"$'\nkeep' "${@:4}" "$1"
	assert_true_figures "$2" 3 "$3"
	assert_as_found
}

@test "exact through cyc-measure in gdb" {
	each_case by_gdb
}
