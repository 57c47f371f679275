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

@test "it loads and measures while gdb's language is Rust or Ada, and leaves the language alone" {
	write_gdb_script $'cyc-measure leaf\nset language ada\ncyc-clock 1MHz\ncyc-measure leaf 2\nshow language\nset language c\nkeep'
	run_checked cyccnt-sim --truth truth.json "$CASES" -- gdb-multiarch -nx -batch "$CASES" -ex 'set language rust' -x test.gdb
	assert_true_figures leaf 2 1
	assert_contains "$output" 'language is "ada"'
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
	local after=$'\ninfo breakpoints'
	interrupt_on 'sim wait calls_returned 3; sim wait cycles +4000000' $'cyc-mask-irq off\ncyc-measure fourth_hangs 10\nkeep'"$after" \
		--start-halted "$FIRMWARE/product-hangs.elf"
	assert_true_figures fourth_hangs 3
	assert_contains "$output" "3 of 10 calls: interrupted; entered, not returned; the core is at"
	assert_contains "$output" "No breakpoints"
	assert_as_found
	interrupt_on 'sim wait halts 1; sim wait cycles +4000000' "cyc-measure never_called$after" "$CASES"
	assert_refused "0 of 1 calls: interrupted; never entered"
	assert_contains "$output" "No breakpoints"
}

@test "Ctrl-C at a stop, or between two, leaves nothing behind either" {
	for halts in 4 9; do
		interrupt_on "sim wait halts $halts" \
			$'hbreak never_called\ncyc-measure SysTick_Handler 1000\ninfo breakpoints' "$CASES"
		assert_contains "$output" "of 1000 calls: interrupted"
		assert_equal "$(awk '/^[0-9]+ +(hw|catch)/ { printf "%s%s ", $1, $5 }' <<<"$output")" "1y "
		assert_as_found
	done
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
	gdb_on "cyc-region names_uart.c:$line names_uart.c:$((line + 3))" --clock 1MHz "$FIRMWARE/names.elf"
	assert_refused "has no code"
}

@test "cyc-irq-trigger gives an interrupt's latency and duration, also behind a tick that is held back" {
	local latency=$'\nprintf "latency %d %d.\\n", $cyc_latency_min, $cyc_latency_max'
	# With the lowest priority, it waits for the timer that is pending after every halt.
	gdb_on $'thbreak *compute\ncontinue\ncyc-irq-trigger 7\nset *(int *) 0xe000e404 = 0xf00000
		cyc-mask-irq off\ncyc-irq-trigger 6 1 0xe000ef00 6\ncyc-mask-irq auto\ncyc-irq-trigger EXTI0_IRQHandler 2\nkeep'"$latency"'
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
		keep" --clock 1MHz "$FIRMWARE/names.elf"
	assert_true_figures _ZN5Motor4stepEf 1
	for text in "init is ambiguous" "Motor::step is ambiguous" "everywhere is no function of its own" "<uart_start+" \
		$'<init>\n          calls'; do
		assert_contains "$output" "$text"
	done
	assert_lacks "$output" Warning
}

@test "field 2, 6, 11 and 12: no counter, a locked DWT, code in RAM and a stale ELF give no figure" {
	local at
	gdb_on cyc-lap --core m0plus "$FIRMWARE/cases-v6m.elf"
	assert_refused "has no cycle counter"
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

@test "field 5 and 7: a call longer than a wrap is exact, and one that sleeps says so" {
	gdb_on $'cyc-clock 4GHz\ncyc-measure marathon\nkeep' --clock 4GHz --sleep-counter runs --start-halted "$FIRMWARE/marathon.elf"
	assert_true_figures marathon 1
	assert_contains "$output" "1 of 1 calls slept"
	gdb_on $'cyc-measure idle 2\nkeep' --sleep-counter runs "$DEMO"
	assert_true_figures idle 2 1
}

@test "field 8 and 9: a reset costs its call, and a watchdog is named" {
	for wipes in none all; do
		gdb_on $'cyc-measure slow 2\nkeep' --start-halted --reset-at-halt 9 --reset-wipes $wipes "$FIRMWARE/slow.elf"
		assert_true_figures slow 2
		assert_contains "$output" "Dropped 1: the target was reset"
		assert_as_found
	done
	gdb_on $'shell cyccnt-sim --control "wait resets 1"\ncyc-measure compute' --chip unknown --watchdog 1ms --latency 1ms "$PRODUCT"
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

@test "arguments stay text, and cyc-measure needs no shell and no other program" {
	local typed=() text
	for text in 'leaf|touch${IFS}made' '$(touch${IFS}made)' "'leaf -- shell touch made'" '"x"' "'operator|'"; do
		typed+=(-ex "cyc-measure $text" -ex "cyc-measure leaf $text" -ex "cyc-region $text $text" -ex "cyc-irq-trigger $text"
			-ex "cyc-clock $text" -ex "cyc-mask-irq $text")
	done
	write_gdb_script ''
	printf '%s\n' 'define hook-pipe' 'echo shell used\n' end 'define hook-shell' 'echo shell used\n' end \
		'cyc-measure leaf 2' 'echo measured\n' >plain.gdb
	run -0 cyccnt-sim --truth truth.json "$CASES" -- gdb-multiarch -nx -batch "$CASES" -x test.gdb "${typed[@]}" -x plain.gdb -ex keep
	assert_true_figures leaf 2
	[[ ! -e made ]]
	assert_lacks "$output" "sh: "
	assert_lacks "${output%measured*}" "shell used"
	run -1 grep -E '^[^#]*(\bpipe|shell) ' --exclude=region.gdb "${GDB_SCRIPT%.gdb}"/*.gdb
}

@test "a call that gdb makes is timed with its arguments, and the firmware goes on from where it was" {
	write_gdb_script $'thbreak *sort_some\ncontinue\nhbreak *leaf'
	run -0 cyccnt-sim --truth truth.json "$CASES" -- gdb-multiarch -nx -batch "$CASES" -x test.gdb -ex 'call leaf(1000)' \
		-ex 'cyc-measure leaf 2' -ex keep -ex 'info symbol $pc'
	assert_true_figures leaf 1
	assert_json result.json '.max > 5000'
	assert_contains "$output" "1 of 2 calls: gdb's call command makes only one"
	assert_contains "$output" "sort_some in section"
	assert_as_found
}

@test "a wait ends by itself, and says where the core is" {
	gdb_on $'cyc-timeout 0.3\ncyc-measure on_button' --start-halted "$FIRMWARE/product-hangs.elf"
	assert_refused "gave up after about 0.3 s (see cyc-timeout); never entered; the core is at"
	assert_contains "$output" "<fourth_hangs+"
	assert_as_found
}

@test "a region in a recursive function ends in the call in which it began" {
	local from to
	from=$(address_of "$CASES" recurse)
	to=0x$(arm-none-eabi-objdump -d --disassemble=recurse "$CASES" | awk '/\tpop\t.*pc/ { at = $1 } END { sub(/:/, "", at); print at }')
	gdb_on "thbreak *sort_some"$'\ncontinue\n'"cyc-region $from $to 3"$'\nkeep\nthbreak *sort_some\ncontinue' "$CASES"
	assert_truth '[.calls[] | select(.name == "recurse" and .entry_halts > 0) | .last_instruction - .cycles + .own_cycles] as $true
		| $result.count == 3 and all($result | .min, .max, .last; IN($true[]))'
}

@test "when gdb is killed, OpenOCD gives the core back and serves the next gdb" {
	cat >session.sh <<-'END'
		openocd -c 'bindto 127.0.0.1; gdb_port 0; tcl_port disabled; telnet_port disabled; set CYCCNT_PROBE cmsis-dap' -f "$1" 2>log &
		server=$!
		until port=$(sed -n 's/.*port \([0-9]*\) for gdb.*/\1/p' log) && [[ $port ]]; do
			kill -0 $server || exit
			sleep 0.02
		done
		gdb=(gdb-multiarch -nx -batch "$3" -x "$2" -ex 'set remotetimeout 60' -ex "target extended-remote 127.0.0.1:$port")
		"${gdb[@]}" -ex 'cyc-measure slow 100000' &
		cyccnt-sim --control 'wait calls_returned 2'
		kill -KILL $!
		"${gdb[@]}" -ex 'thbreak *slow' -ex continue -ex 'shell cyccnt-sim --control truth >truth.json'
		kill $server
		wait
	END
	run -0 cyccnt-sim "$FIRMWARE/slow.elf" -- bash session.sh "$CFG" "$GDB_SCRIPT" "$FIRMWARE/slow.elf"
	assert_contains "$output" "Temporary breakpoint 1, "
	assert_truth '.state | .breakpoints == 0 and .watchpoints == 0 and (.masked | not) and .demcr % 2 == 0'
}

@test "an address is timed if a function starts there, and refused if it is inside one" {
	local start
	start=$(address_of "$CASES" qsort)
	gdb_on "cyc-measure $((start + 4))
		cyc-measure $start
		keep" "$CASES"
	assert_contains "$output" "0 of 1 calls: that address is not the start of a function"
	assert_true_figures qsort 1
}
