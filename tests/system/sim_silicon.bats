#!/usr/bin/env bats
# The awkward ways of silicon, seen through OpenOCD's plain memory accesses.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # $ is for Tcl, gdb or an inner shell; helpers set $shown and $output
load sim_helpers

DHCSR=0xe000edf0 CYCCNT=0xe0001004 PCSR=0xe000101c
TRCENA='mww 0xe000edfc 0x01000000'
COUNT="$TRCENA; mww 0xe0001000 1"
HALT="mww $DHCSR 0xa05f0003"
RESUME="mww $DHCSR 0xa05f0001"
AWAIT_HALT="while {!([mrw $DHCSR] & 0x20000)} {}"
READ_PC='mww 0xe000edf4 15; set pc [mrw 0xe000edf8]'
# With SysTick off, counted.elf sleeps for good.
SLEEP='mww 0xe000e010 0; run_for 20000'

@test "the counter is cold, starts where it is told, and stands still in a halt" {
	bare_on "show [mrw $CYCCNT]; $HALT; $COUNT; run_for 0; show [mrw $CYCCNT]
		mww $DHCSR 0xa05f000b; mww $DHCSR 0xa05f000d; $AWAIT_HALT; show [mrw $CYCCNT]" \
		--start-halted --cyccnt-start 0xffffffff --halt-overhead 7 --chip unknown "$COUNTED"
	[[ $shown =~ ^40000000\ ffffffff\ [7-9a-f]$ ]] || fail "$output"
}

@test "DHCSR's sticky bits clear on reading, and C_MASKINTS changes only in a halt" {
	bare_on "show [mrw $DHCSR] [expr {[mrw $DHCSR] & 0x2000000}]; mww $DHCSR 0xa05f000b; $AWAIT_HALT
		show [mrw $DHCSR]; mww $DHCSR 0xa05f000b; $RESUME; show [expr {[mrw $DHCSR] & 0xf}]" "$FIRMWARE/cases.elf"
	assert_shown '3010000 0 30003 9'
	assert_truth '.state.masked and .state.debug_enabled'
}

@test "a register transfer takes its time, and never ends on a running core" {
	bare_on "mww 0xe000edf4 15; show [expr {[mrw $DHCSR] >> 16 & 1}]; $HALT; $AWAIT_HALT
		mww 0xe000edf4 15; show [expr {[mrw $DHCSR] >> 16 & 1}]" --register-delay 1h "$COUNTED"
	assert_shown '0 0'
}

@test "the lock holds writes back until it gets its key, or for ever" {
	script="$COUNT; show [mrw 0xe0001fb4] [mrw 0xe0001000]; mww 0xe0001fb0 0xc5acce55; $COUNT; show [mrw 0xe0001000]"
	bare_on "$script" --core m7 "$COUNTED"
	assert_shown '3 40000000 40000001'
	bare_on "$script" --dwt-lock stuck "$COUNTED"
	assert_shown '3 40000000 40000000'
}

@test "a DWT may lack its counter and PCSR" {
	bare_on "$COUNT; show [mrw 0xe0001000] [mrw $CYCCNT] [mrw $PCSR]" --no-cyccnt --no-pcsr "$COUNTED"
	assert_shown '42000000 0 0'
	bare_on "$COUNT; show [mrw 0xe0001000] [mrw $CYCCNT]" --core m0plus "$FIRMWARE/counted-m0.elf"
	assert_shown '20000000 0'
}

@test "sleep stops the counter and the bus, unless DBG_SLEEP is set" {
	moves="set before [mrw $CYCCNT]; show [expr {[mrw $CYCCNT] != \$before}]"
	clock="show [mrw $(address "$COUNTED" SystemCoreClock)]"
	bare_on "mww 0xe0042004 1; $COUNT; $SLEEP; $moves; $clock; mww 0xe0042004 0; $moves; $clock; show [mrw $PCSR]" \
		--sleep-bus zero-memory "$COUNTED"
	assert_shown '1 f42400 0 0 ffffffff'
	bare_on "$HALT; mww 0xe000e010 0; $RESUME; run_for 20000; show [expr {[mrw $DHCSR] >> 18 & 1}] [catch {mrw $PCSR}]" \
		--sleep-bus wait "$COUNTED"
	assert_shown '1 1'
}

@test "deep sleep wipes the units" {
	bare_on "$COUNT; mww $(address "$COUNTED" deep_sleep) 1; run_for 40000" --deep-sleep wipes "$COUNTED"
	assert_shown ''
	assert_truth '.state.demcr == 0 and .state.dwt_ctrl % 2 == 0 and .debugger.counter_disables == 0'
}

@test "a PC watchpoint halts late, and MATCHED needs no halt" {
	entry=$(address "$COUNTED" conditional)
	arm="$TRCENA; mww 0xe0001020 $entry; mww 0xe0001028"
	bare_on "$RESUME; $arm 4; $AWAIT_HALT; $READ_PC; show [expr {\$pc - $entry}] [mrw 0xe000ed30]" \
		--watchpoint-delay 3 "$COUNTED"
	assert_shown '8 4'
	for case in works:'1000008 8' events-only:'8 8'; do
		bare_on "$arm 8; run_for 20000; $SLEEP; show [mrw 0xe0001028] [mrw 0xe0001028]" --matched "${case%:*}" "$COUNTED"
		assert_shown "${case#*:}"
	done
}

@test "a breakpoint with debugging off is a HardFault" {
	bare_on "mww 0xe0002000 3; mww 0xe0002008 [expr {$(address "$COUNTED" leaf) | 0x40000001}]; run_for 40000" "$COUNTED"
	assert_truth '.faults == 1 and .state.breakpoints == 1'
}

@test "a reset at a halt wipes the units, and a vector catch sees it" {
	bare_on "$COUNT; mww 0xe000edfc 0x01000001; $HALT; $AWAIT_HALT; $RESUME; $AWAIT_HALT; $READ_PC; show \$pc [mrw 0xe000ed30]" \
		--reset-at-halt 1 --foreign-breakpoints 1 "$COUNTED"
	assert_shown "$(printf %x "$(address "$COUNTED" Reset_Handler)") 9"
	assert_truth '.resets == 1 and .state.breakpoints == 0 and (.state.foreign_intact | not) and .state.demcr == 1'
}

@test "timers and watchdogs run on in a halt unless they are frozen" {
	start='mww 0x40000000 1; mww 0x40003000 0x5555; mww 0x40003008 10; mww 0x40003000 0xcccc'
	moves='set before [mrw 0x40000024]; show [expr {[mrw 0x40000024] != $before}]'
	bare_on "$HALT; mww 0xe0042008 0x1000; $start; $moves; mww 0xe0042008 0x1001; $moves; sleep 20
		exec cyccnt-sim --control truth >frozen.json; mww 0xe0042008 0; control {wait resets 1}" "$COUNTED"
	assert_shown '1 0'
	assert_json frozen.json '.boards[0].resets == 0'
	bare_on "mww 0xe0042008 0x1000; $HALT; control {wait resets 1}" --chip unknown --watchdog 1ms "$COUNTED"
	assert_truth '.debugger.halted_seconds == 0.001 and (.state.halted | not)'
}

@test "EXTI raises its interrupt until the request is cleared" {
	bare_on "$HALT; mww 0x40013c00 1; mww 0x40013c10 1; mww 0xe000e280 0x40; show [mrw 0x40013c14] [mrw 0xe000e200]
		mww 0x40013c14 1; mww 0xe000e280 0x40; show [mrw 0xe000e200]" --start-halted "$COUNTED"
	assert_shown '1 40 0'
}

@test "a bus error sticks, and TAR wraps within its block" {
	bare_on 'show [catch {mrw 0x70000000}] [mrw 0xe000ed00]
		chip.dap apreg 0 0 0xa2000012; chip.dap apreg 0 4 0x20000ffc; chip.dap apreg 0 12; show [chip.dap apreg 0 4]' "$COUNTED"
	assert_shown '1 410fc241 20000000'
}

# trace SCRIPT SIMULATOR_ARGUMENTS...: sets $trace to the bytes of four rounds, in hexadecimal.
trace() {
	rm -f swo.bin
	CONFIG='tpiu create chip.tpiu -dap chip.dap -ap-num 0 -baseaddr 0xe0040000
		chip.tpiu configure -protocol uart -traceclk 16000000 -pin-freq 8000000 -output swo.bin' \
		openocd_on "chip.tpiu configure -formatter ${FORMATTER:-0}; chip.tpiu enable; $1; run_for 64000; halt; while {[file size swo.bin] == 0} { sleep 5 }; sleep 30" "${@:2}"
	trace=$(od -An -v -tx1 swo.bin | tr -s ' \n' ' ')
}

@test "exceptions are traced with timestamps, through both probes" {
	script='mww 0xe0042004 0x21; mww 0xe0000e80 0x1000b; mww 0xe0001000 0x10000'
	for probe in cmsis-dap jlink; do
		INTERFACE=$probe trace "$script" --probe $probe --itm-fifo 200 "$COUNTED"
		# SVCall leaves 2 cycles after its entry, and the thread is back 10 later: each is given one short.
		[[ $trace =~ \ 0e\ 0b\ 10\ c0\ ..\ 0e\ 0b\ 20\ 10\ 0e\ 00\ 30\ c0\ 09 ]] || fail "$trace" "$output"
		assert_truth '.trace_drops == 0'
	done
	trace "$script" "$COUNTED"
	assert_contains "$trace" ' 70 '
	assert_truth '.trace_drops > 0'
}

@test "an ARMv8-M comparator sends match packets" {
	trace "mww 0xe0044004 0x30; mww 0xe0000e80 0x1000b
		mww 0xe0001020 $(address "$COUNTED" leaf); mww 0xe0001028 0x422
		mww 0xe0001030 [expr {$(address "$COUNTED" leaf) + 6}]; mww 0xe0001038 0x422" --core m33 "$COUNTED"
	assert_contains "$trace" ' 55 01 c0 12 45 01 '
}

@test "deep sleep can drop the link" {
	bare_on "$COUNT; $HALT; mww 0xe000e010 0; mww $(address "$COUNTED" deep_sleep) 1; mww 0xe000ed10 4
		catch {$RESUME}; run_for 40000; show [catch {mrw $DHCSR}]" --deep-sleep drops-link "$COUNTED"
	assert_shown 1
	assert_truth '.state.debug_enabled | not'
}

@test "Secure code stops the counter and hides from PCSR" {
	bare_on "$COUNT; mww 0xe000e100 1; mww 0xe000e200 1; run_for 20000
		set before [mrw $CYCCNT]; show [expr {[mrw $CYCCNT] - \$before}] [mrw $PCSR]" \
		--secure Default_Handler --core m33 "$COUNTED"
	assert_shown '0 ffffffff'
}

@test "the Cortex-M7 errata stop in a handler" {
	entry=$(address "$COUNTED" leaf) handler=$(printf %x "$(address "$COUNTED" TIM3_IRQHandler)")
	stop="$RESUME; mww 0xe0002000 3; mww 0xe0002008 [expr {$entry | 1}]; $AWAIT_HALT; mww 0xe000e200 0x20000000"
	bare_on "$stop; $RESUME; $AWAIT_HALT; $READ_PC; show \$pc [mrw 0xe000ed30]" --core m7 --breakpoint-erratum "$COUNTED"
	assert_shown "$handler 3"
	bare_on "$stop; mww $DHCSR 0xa05f000b; mww $DHCSR 0xa05f000d; $AWAIT_HALT; $READ_PC; show \$pc" \
		--core m7 --step-erratum "$COUNTED"
	assert_shown "$handler"
}

# answers: the bytes after the first of each raw CMSIS-DAP command that OpenOCD sent.
answers() {
	sed -n 's/.*Returned data //p' <<<"$output" | paste -s -d ,
}

@test "a match read makes one read more than it looks at" {
	# With a mask of 0 the first value matches, but by then a second read has been started.
	bare_on "chip.dap apreg 0 0 0xa2000002; chip.dap apreg 0 4 $PCSR
		cmsis-dap cmd 5 0 2 0x20 0 0 0 0 0x1f 0 0 0 0" "$COUNTED"
	assert_contains "$(answers)" '02 01'
	assert_truth '.debugger.pcsr_reads == 2'
}

@test "an answer that would not fit its packet is refused" {
	bare_on 'cmsis-dap cmd 6 0 15 0 2; catch {cmsis-dap cmd 6 0 16 0 2}' --packet-size 64 "$COUNTED"
	assert_contains "$(answers)" '0f 00 01 77'
	assert_truth '.debugger.oversized == 1'
}

@test "bus errors and garbled answers can be switched on in a run" {
	bare_on 'control {set fault 100}; show [catch {mrw 0x20000000}]; control {set fault 0}; show [catch {mrw 0x20000000}]
		control {set garble 100}; for {set i 0} {$i < 5} {incr i} { catch {cmsis-dap cmd 0 0xff} }
		control {set garble 0}' "$COUNTED"
	assert_shown '1 0'
	assert_truth '.debugger.bus_errors == 1 and .debugger.garbled == 5'
}

@test "SWO needs its pin" {
	CONFIG='tpiu create chip.tpiu -dap chip.dap -ap-num 0 -baseaddr 0xe0040000
		chip.tpiu configure -protocol uart -traceclk 16000000 -pin-freq 8000000 -formatter 0 -output swo.bin' \
		openocd_on 'chip.tpiu enable; mww 0xe0000e80 0x1000b; mww 0xe0001000 0x10000; run_for 64000
			cmsis-dap cmd 0x1b' "$COUNTED"
	assert_contains "$(answers)" '01 00 00 00'
	[[ ! -s swo.bin ]]
	assert_truth '.trace_packets > 0'
}

@test "the formatter wraps the same packets in frames" {
	FORMATTER=1 trace 'mww 0xe0042004 0x21; mww 0xe0000e80 0x10009; mww 0xe0001000 0x10000' --itm-fifo 200 "$COUNTED"
	od -An -v -tu1 -w16 swo.bin | jq -R '[splits(" +") | select(. != "") | tonumber]' | jq -s '
		reduce (.[] as $frame | range(0; 15; 2) as $i | [$frame[$i], ($frame[15] / pow(2; $i / 2) | floor % 2),
			(if $i < 14 then $frame[$i + 1] else empty end)]) as [$even, $bit, $odd] ({ bytes: [] };
			def keep(byte): if .id == 1 and byte != null then .bytes += [byte] else . end;
			if $even % 2 == 0 then keep($even + $bit) | keep($odd)
			elif $bit == 1 then keep($odd) | .id = ($even - 1) / 2
			else .id = ($even - 1) / 2 | keep($odd) end) | .bytes' >bytes.json
	assert_json bytes.json 'length > 150 and all(range(0; length; 3) as $i | .[$i]; . == 14) and
		index([14, 11, 16, 14, 11, 32, 14, 0, 48])'
}

@test "PC samples come at their period, and say when the core sleeps" {
	trace 'mww 0xe0042004 0x21; mww 0xe0000e80 0x1000b; mww 0xe0001000 0x121f; mww 0xe000e010 0' "$COUNTED"
	# 16,384 cycles, one short, in two groups of seven bits.
	assert_contains "$trace" ' 15 00 c0 ff 7f 15 00 c0 ff 7f '
}

@test "SWO bytes can vanish without notice" {
	trace 'mww 0xe0042004 0x21; mww 0xe0000e80 0x10009; mww 0xe0001000 0x10000
		for {set i 0} {$i < 10} {incr i} { run_for 64000; sleep 2 }' \
		--itm-fifo 200 --swo-loss 100 "$COUNTED"
	assert_truth '.trace_drops == 0'
	[[ ! $trace =~ ^(\ 0e\ ..\ ..)*\ $ ]] || fail "whole packets only: $trace"
}
