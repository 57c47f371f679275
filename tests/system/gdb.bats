#!/usr/bin/env bats
# cyccnt.gdb in real gdb, over real OpenOCD. Each field case gives the true figure, or no figure and its cause.
# shellcheck disable=SC2016,SC2154 # gdb's and jq's variables; those that run sets
load helpers
load sim
load scripts

CASES=$FIRMWARE/cases.elf
PRODUCT=$FIRMWARE/product.elf

# interrupt_on EVENT SCRIPT [SIM_OPTION...] ELF: gdb_on, with SIGINT to gdb's process group after the shell code EVENT.
interrupt_on() {
	write_gdb_script "$2"
	run_checked cyccnt-sim --truth truth.json "${@:3}" -- "${DURING[@]}" "$1; kill -INT -- -\$pid" \
		gdb-multiarch -nx -batch "${*: -1}" -x test.gdb
}

@test "field 25: copied alone and without Python, N calls give one tidy result and no prompt, at a terminal too" {
	cp "$GDB_SCRIPT" alone.gdb
	GDB_SCRIPT=alone.gdb write_gdb_script ''
	printf '%s\n' 'set height 3' 'cyc-clock 1MHz' 'cyc-measure fixed 3' 'set height 0' keep 'set confirm off' quit >keys
	# The hooks tell of any use of Python, such as the one on the command line.
	printf 'define hook-%s\necho interpreter used\\n\nend\n' python python-interactive guile >hooks.gdb
	run_checked cyccnt-sim --truth truth.json "$CASES" -- env TERM=dumb script -qec \
		"gdb-multiarch -nx -q '$CASES' -x hooks.gdb -x test.gdb -ex 'python pass'" /dev/null <keys
	assert_equal "$(grep -c 'interpreter used' <<<"$output")" 1
	assert_true_figures fixed 3
	assert_contains "$output" " $(jq .max result.json) us  at 1 MHz"
	assert_lacks "$output" "<RET>"
	assert_lacks "$output" reakpoint
	run -1 grep -Eiw '^[^#]*(python|guile|pi|_as_string|_caller_is)' alone.gdb
}

@test "field 26: attached to nothing or to a host program, it says so" {
	local commands=(-ex 'cyc-measure main' -ex 'cyc-region 0x100 0x200' -ex 'cyc-irq-trigger 1' -ex cyc-lap -ex cyc-enable)
	run -0 gdb-multiarch -nx -batch "$CASES" -x "$GDB_SCRIPT" "${commands[@]}"
	assert_equal "$(grep -c 'not attached to a target' <<<"$output") ${#lines[@]}" "5 5"
	run -0 gdb -nx -batch /bin/true -x "$GDB_SCRIPT" -ex starti "${commands[@]}"
	assert_equal "$(grep -c 'not a Cortex-M' <<<"$output")" 5
	assert_lacks "$output" "Cannot access"
}

@test "it loads and measures while gdb's language is Rust" {
	write_gdb_script $'cyc-measure leaf 2\nset language c\nkeep'
	run_checked cyccnt-sim --truth truth.json "$CASES" -- gdb-multiarch -nx -batch "$CASES" -ex 'set language rust' -x test.gdb
	assert_true_figures leaf 2
}

@test "help and usage" {
	run -0 gdb-multiarch -nx -batch -x "$GDB_SCRIPT" -ex 'help cyc-measure' -ex cyc-region -ex 'cyc-mask-irq yes' \
		-ex 'cyc-clock 168' -ex 'cyc-clock 16Mhx'
	for text in "cyc-measure crc32 100" "Usage: cyc-region" "Usage: cyc-mask-irq" "168 is no core" "16Mhx is no core"; do
		assert_contains "$output" "$text"
	done
}

@test "the user's breakpoints, conditional ones too, cost nothing and stay, and none of ours does" {
	gdb_on 'hbreak *tail_caller
		hbreak tail_callee if turns == 1000
		hbreak leaf
		disable 3
		watch sink
		cyc-measure tail_caller 2
		keep
		info breakpoints' "$CASES"
	assert_true_figures tail_caller 2
	assert_equal "$(awk '/^[0-9]+ +hw/ { printf "%s%s ", $1, $5 }' <<<"$output")" "1y 2y 3n 4y "
	assert_lacks "$output" catchpoint
	assert_as_found
}

@test "field 15: Ctrl-C keeps the calls so far, says where it waited, and leaves nothing behind" {
	local after=$'\nprintf "primask %d\\n", $primask\ninfo breakpoints'
	# Five stops calibrate; then each call has two.
	interrupt_on 'sim wait halts 12; sim wait cycles +8000000' $'cyc-mask-irq on\ncyc-measure fourth_hangs 10\nkeep'"$after" \
		--start-halted "$FIRMWARE/product-hangs.elf"
	assert_true_figures fourth_hangs 3
	assert_contains "$output" "3 of 10 calls: interrupted; entered, not returned with interrupts masked"
	assert_contains "$output" $'primask 0\nNo breakpoints'
	assert_as_found
	interrupt_on 'sim wait halts 1; sim wait cycles +8000000' "cyc-measure never_called$after" "$CASES"
	assert_refused "0 of 1 calls: interrupted; never entered"
	assert_contains "$output" "No breakpoints"
}

@test "Ctrl-C at a stop, or between two, leaves nothing behind either" {
	for halts in 4 9; do
		interrupt_on "sim wait halts $halts" \
			$'hbreak never_called\ncyc-measure SysTick_Handler 1000\nprintf "primask %d\\n", $primask\ninfo breakpoints' "$CASES"
		assert_contains "$output" "of 1000 calls: interrupted"
		assert_contains "$output" "primask 0"
		assert_equal "$(awk '/^[0-9]+ +(hw|catch)/ { printf "%s%s ", $1, $5 }' <<<"$output")" "1y "
		assert_as_found
	done
}

@test "Ctrl-C that also ends one of the script's helper programs leaves nothing behind" {
	local look=$'\nprintf "primask %d\\n", $primask\ninfo breakpoints'
	# The first reading of the clock takes three runs of date, and each later one takes one.
	mkdir bin
	printf '#!/bin/sh\necho >>runs\ngrep -c ^ runs | grep -qx "[26]" && kill -INT 0\nexec %q "$@"\n' "$(command -v date)" >bin/date
	chmod +x bin/date
	write_gdb_script $'cyc-measure SysTick_Handler 9'"$look"$'\ncyc-measure SysTick_Handler 9'"$look"
	run_checked cyccnt-sim --truth truth.json "$CASES" -- env PATH="$PWD/bin:$PATH" setsid -w gdb-multiarch -nx -batch "$CASES" -x test.gdb
	assert_equal "$(grep -c -e 'of 9 calls: interrupted' -e 'primask 0' -e 'No breakpoints' <<<"$output")" 6 || fail "$output"
	assert_as_found
}

@test "field 20 and 21: a core that is stopped at the entry has that very call timed" {
	gdb_on $'thbreak *board_init\ncontinue\ncyc-measure board_init\nkeep' --start-halted "$PRODUCT"
	assert_true_figures board_init 1
}

@test "field 24: a region is exact and names its addresses, and a line without code is refused; cyc-lap counts" {
	local line
	line=$(grep -n 'no code here' "$TOP/tests/firmware/names_uart.c" | cut -d : -f 1)
	gdb_on $'cyc-region region_from region_to 2\nkeep\ncyc-lap\nthbreak *leaf\ncontinue\ncyc-lap' \
		--region region_from..region_to "$CASES"
	assert_true_figures region 2
	assert_contains "$output" "$(printf '0x%x' "$(address_of "$CASES" region_from)") <with_region+"
	assert_contains "$output" " us) on the raw counter"
	gdb_on "cyc-region names_uart.c:$line names_uart.c:$((line + 3))" "$FIRMWARE/names.elf"
	assert_refused "has no code"
}

@test "cyc-irq-trigger gives an interrupt's latency and duration, also behind a tick that is held back" {
	local latency=$'\nprintf "latency %d %d.\\n", $cyc_latency_min, $cyc_latency_max'
	# With the lowest priority, it waits for the timer that is pending after every halt.
	gdb_on $'thbreak *compute\ncontinue\ncyc-irq-trigger 7\nset *(int *) 0xe000e404 = 0xf00000
		cyc-irq-trigger 6 1 0xe000ef00 6\ncyc-mask-irq on\ncyc-irq-trigger EXTI0_IRQHandler 2\nkeep'"$latency"'
		printf "enabled %x.\n", *(int *) 0xe000e100' "$PRODUCT"
	assert_contains "$output" "IRQ 7 is not enabled"
	assert_true_figures EXTI0_IRQHandler 2 1
	# A Cortex-M4 takes 12 cycles to enter a handler.
	assert_contains "$output" "latency 12 12."
	assert_contains "$output" "1 of 1 latencies include another handler"
	assert_contains "$output" "enabled 10000040."
}

@test "field 13 and 14: static and C++ names work, and ambiguous or inlined ones list their places" {
	gdb_on "cyc-measure init
		cyc-measure Motor::step
		cyc-measure everywhere
		cyc-measure names_spi.c:init
		cyc-measure 'Motor::step(float)'
		keep" "$FIRMWARE/names.elf"
	assert_true_figures _ZN5Motor4stepEf 1
	for text in "init is ambiguous" "Motor::step is ambiguous" "everywhere is no function of its own" "<uart_start+" \
		$'<init>\n          calls'; do
		assert_contains "$output" "$text"
	done
	assert_lacks "$output" Warning
}

@test "field 2, 6, 11 and 12: no counter, a locked DWT, code in RAM and a stale ELF give no figure" {
	local at
	gdb_on 'cyc-measure leaf' --core m0plus "$FIRMWARE/cases-v6m.elf"
	assert_refused "Cortex-M0+ has no cycle counter"
	gdb_on 'cyc-measure leaf' --dwt-lock stuck "$CASES"
	assert_refused "DWT is locked"
	at=$(make_stale "$CASES" qsort)
	ELF=stale.elf gdb_on $'cyc-measure ram_func\ncyc-measure qsort\nprint $cyc_max' --dwt-lock opens "$CASES"
	assert_refused "breakpoints do not reach"
	assert_refused "they differ at $at"
	assert_contains "$output" '= void'
}

@test "field 4: calls that write the counter are dropped" {
	gdb_on $'cyc-measure sometimes_zeroes 3\nkeep' "$FIRMWARE/zeroing.elf"
	assert_true_figures sometimes_zeroes 3
	assert_contains "$output" "the firmware wrote the cycle counter"
	assert_as_found
}

@test "field 5 and 7: a call longer than a wrap gives no figure, and one that sleeps says so" {
	gdb_on $'cyc-clock 4GHz\ncyc-measure marathon' --clock 4GHz --sleep-counter runs --start-halted "$FIRMWARE/marathon.elf"
	assert_refused "may have wrapped"
	gdb_on $'cyc-measure idle 2\nkeep' --sleep-counter runs "$DEMO"
	assert_true_figures idle 2 1
}

@test "field 8 and 9: a reset costs its call, and a watchdog is named" {
	for wipes in none all; do
		gdb_on $'cyc-measure slow 2\nkeep' --start-halted --reset-at-halt 8 --reset-wipes $wipes "$FIRMWARE/slow.elf"
		assert_true_figures slow 2
		assert_contains "$output" "Dropped 1: the target was reset"
		assert_as_found
	done
	gdb_on $'shell cyccnt-sim --control "wait resets 1"\ncyc-measure compute' --chip unknown --watchdog 50ms "$PRODUCT"
	assert_refused watchdog
}

@test "under the machine interface, as in an IDE, the result arrives and gdb goes on" {
	write_gdb_script ''
	printf '%s\n' '-interpreter-exec console "cyc-measure leaf 2"' '-interpreter-exec console keep' \
		'7-stack-info-frame' -gdb-exit >keys
	run_checked cyccnt-sim --truth truth.json "$CASES" -- gdb-multiarch -nx -q -i=mi2 "$CASES" -x test.gdb <keys
	assert_true_figures leaf 2
	assert_contains "$output" '~"duration'
	assert_contains "$output" '7^done,frame='
}
