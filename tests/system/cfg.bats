#!/usr/bin/env bats
# cyccnt.cfg in stock OpenOCD. Each field case gives the true figure, or no figure and its cause.
# shellcheck disable=SC2016,SC2154 # Tcl's and jq's variables; those that run sets
load helpers
load sim
load scripts

CASES=$FIRMWARE/cases.elf
PRODUCT=$FIRMWARE/product.elf

# openocd_with [SIM_OPTION...] ELF -- OPENOCD_ARGUMENT...
openocd_with() {
	local board=()
	while [[ $1 != -- ]]; do
		board+=("$1")
		shift
	done
	run_checked cyccnt-sim --truth truth.json "${board[@]}" -- openocd -c "$NO_PORTS" "${@:2}" -c shutdown
}

@test "copied alone, with no other program, it finds each kind of probe and times a function by name" {
	cp "$CFG" .
	cp "$CASES" "my fw.elf"
	for probe in cmsis-dap jlink stlink; do
		run -0 cyccnt-sim --truth truth.json --probe $probe "$CASES" -- env PATH= SHELL=/bin/false "$(command -v openocd)" \
			-c "$NO_PORTS" -f cyccnt.cfg -c 'cyccnt elf "my fw.elf"; echo "got [dict get [cyccnt measure qsort] max]."; shutdown'
		assert_contains "$output" "got $(true_calls qsort | jq '.[0].cycles')."
		assert_lacks "$output" Error
		assert_as_found
		assert_truth '.state.halted | not'
	done
}

@test "it picks an ST-Link's driver, asks when there are several kinds, and says when there is none" {
	openocd_with --probe stlink "$CASES" -- -f "$CFG" -c 'catch init; echo "driver [adapter name]"'
	assert_contains "$output" "driver st-link"
	STATUS=1 openocd_with "$CASES" --probe jlink "$CASES" -- -f "$CFG" -c init
	assert_contains "$output" "several probes are attached (cmsis-dap, jlink)"
	run -1 cyccnt-sim "$CASES" -- sh -c 'cyccnt-sim --control unplug; exec openocd -c "$1" -f "$2"' - "$NO_PORTS" "$CFG"
	assert_contains "$output" "no CMSIS-DAP, J-Link or ST-Link"
}

@test "CYCCNT_PROBE chooses by serial number, which the J-Link driver is never given" {
	local spy='rename {adapter serial} real_serial; proc {adapter serial} {args} {error "given a serial"}'
	echo "$spy" >spy.cfg
	openocd_with --serial A1 "$CASES" --serial B2 --core m7 "$FIRMWARE/cases-m7.elf" -- \
		-c 'set CYCCNT_PROBE cmsis-dap:B2' -f "$CFG" -c init
	assert_contains "$output" "this Cortex-M7 is on"
	STATUS=1 openocd_with "$CASES" -- -f spy.cfg -c 'set CYCCNT_PROBE cmsis-dap:B2' -f "$CFG" -c init
	assert_contains "$output" "given a serial"
	openocd_with --probe jlink --serial 000111 "$CASES" --serial 000222 --core m7 "$FIRMWARE/cases-m7.elf" -- \
		-f spy.cfg -c 'set CYCCNT_PROBE jlink:222' -f "$CFG" -c init
	assert_contains "$output" "this Cortex-M7 is on"
	STATUS=1 openocd_with --probe jlink "$CASES" -- -f spy.cfg -c 'set CYCCNT_PROBE jlink:999' -f "$CFG" -c init
	assert_contains "$output" "found no J-Link with serial number 999"
}

@test "it says what to type next, and shows telnet the table alone" {
	cat >session.sh <<-'END'
		openocd -c 'gdb_port 0; tcl_port disabled; telnet_port 0' -f "$1" 2>log &
		until port=$(sed -n 's/.*port \([0-9]*\) for telnet.*/\1/p' log) && [[ $port ]]; do
			kill -0 $! || exit
			sleep 0.02
		done
		exec 3<>"/dev/tcp/127.0.0.1/$port"
		printf '%s\r\n' "cyccnt elf {$2}" 'cyccnt measure leaf -n 2' 'echo "most [dict get [cyccnt measure -n 1 leaf] max]."' shutdown >&3
		tr -d '\0' <&3
		wait
	END
	run -0 cyccnt-sim --truth truth.json "$CASES" -- bash session.sh "$CFG" "$CASES"
	assert_contains "$(tr -s ' ' <<<"$output")" "leaf 2 $(true_calls leaf | jq '.[:2] | map(.cycles) | min') "
	assert_contains "$output" "most $(true_calls leaf | jq '.[2].cycles')."
	assert_lacks "$output" "count "
	assert_contains "$(cat log)" "target extended-remote"
}

@test "before or after a board file, or after init, it keeps the handlers and the counter survives a reset" {
	printf '%s\n' 'source [find interface/cmsis-dap.cfg]; transport select swd; source [find target/stm32f4x.cfg]' \
		'stm32f4x.cpu configure -event reset-end {echo "my handler"}' >board.cfg
	cp "$CFG" .
	for order in "-f cyccnt.cfg -f board.cfg -c init" "-f board.cfg -f cyccnt.cfg -f cyccnt.cfg -c init" \
		"-f board.cfg -c init -f cyccnt.cfg"; do
		# shellcheck disable=SC2086 # several words
		openocd_with --reset-wipes units "$CASES" -- $order -c 'reset; echo "targets [target names]."'
		assert_contains "$output" "my handler"
		assert_contains "$output" "targets stm32f4x.cpu."
		assert_truth '.debugger.resets == 1 and .state.dwt_ctrl % 2 == 1 and .state.dbgmcu == 7'
	done
}

@test "with an interface file alone, it adds the target" {
	openocd_with --probe jlink "$CASES" -- -f interface/jlink.cfg -f "$CFG" -c 'cyccnt read; echo "on [transport select]"'
	assert_contains "$output" "on swd"
	assert_lacks "$output" Error
	openocd_with --probe stlink "$CASES" -- -f interface/stlink.cfg -f "$CFG" -c 'catch init; echo "a [cyccnt.cpu cget -type]"'
	assert_contains "$output" "a hla_target"
}

@test "from gdb's monitor it measures, and gdb goes on working" {
	gdb_on "monitor cyccnt elf {$CASES}
		monitor cyccnt measure tail_caller
		maintenance flush register-cache
		hbreak leaf
		continue" "$CASES"
	assert_contains "$output" "count 1 min $(true_calls tail_caller | jq '.[0].cycles') "
	assert_contains "$output" "Breakpoint 1"
}

# bats test_tags=realtime
@test "sample reads in bulk and gives the true shares without a halt, with sleep apart, also on a Cortex-M0+" {
	local script='init; set r [cyccnt sample 1.5]; foreach {name n} $r(counts) {echo "= $n $r(samples) $name"}'
	for board in "--core m0plus $FIRMWARE/cases-v6m.elf" "--sleep-pcsr wfi $FIRMWARE/sleepy.elf"; do
		read -r option value elf <<<"$board"
		tcl_on "$script" "$option" "$value" "$elf"
		sed -n 's/^= //p' <<<"$output" | jq -Rs '[split("\n")[:-1][] | split(" ") | {name: .[2], n: (.[1] | tonumber),
			share: ((.[0] | tonumber) / (.[1] | tonumber))}]
			| {samples: .[0].n, functions: ., states: {asleep: (map(select(.name == "(asleep"))[0])}}' >result.json
		# Five of the largest standard error that it states, which is rounded.
		assert_true_profile "$(awk '$1 ~ /%$/ && $2 + 0 > most { most = $2 + 0 } END { print 5 * (most + 0.05) }' <<<"$output")"
		assert_truth '.debugger | .halts == 0 and $result.samples <= .pcsr_reads and $result.samples > .pcsr_reads - 100
			and $result.samples > 4 * .round_trips'
	done
}

# bats test_tags=realtime
@test "the clock is measured or given, and bad arguments are named" {
	local hz
	# A simulator that falls behind the host's clock really is slower.
	for _ in {1..8}; do
		tcl_on 'echo "hz [cyccnt clock]"; cyccnt clock 1MHz; keep [cyccnt measure fixed]
			attempt cyccnt clock 168; attempt cyccnt measure leaf 0; attempt cyccnt mask-irq yes
			attempt cyccnt sample soon; attempt cyccnt mesure; attempt cyccnt measure
			halt; attempt cyccnt sample 1; cyccnt info' --clock 2MHz "$CASES"
		hz=$(awk '$1 == "hz" { print $2 }' <<<"$output")
		((hz <= 1900000)) && json_holds truth.json '.boards[0].behind' || break
	done
	((hz > 1900000 && hz < 2100000)) || fail "$output"
	for text in " $(jq .max result.json) us  at 1 MHz" "give its unit" "not a number of calls" "on or off" \
		"not a number of seconds" "unknown command 'mesure'" "usage: cyccnt measure" "the core is halted" "Cortex-M4"; do
		assert_contains "$output" "$text"
	done
}

# bats test_tags=realtime
@test "on a Cortex-M0+ the clock is measured with a borrowed SysTick" {
	local hz
	for _ in {1..8}; do
		tcl_on 'echo "hz [cyccnt clock]"; echo "reload [read_memory 0xe000e014 32 1]."' --core m0plus --clock 2MHz \
			"$FIRMWARE/needs-m0.elf"
		hz=$(awk '$1 == "hz" { print $2 }' <<<"$output")
		((hz <= 1900000)) && json_holds truth.json '.boards[0].behind' || break
	done
	((hz > 1900000 && hz < 2100000)) || fail "$output"
	assert_contains "$output" "reload 0x0."
}

@test "field 1, 2 and 6: a counter that is missing, locked or frozen gives no figure" {
	tcl_on 'keep [cyccnt measure leaf 2]' --dwt-lock opens "$CASES"
	assert_true_figures leaf 2
	STATUS=1 tcl_on 'cyccnt measure leaf' --dwt-lock stuck "$CASES"
	assert_refused "DWT is locked"
	STATUS=1 tcl_on 'attempt cyccnt read; cyccnt sample 0.1' --core m0plus --no-pcsr "$FIRMWARE/cases-v6m.elf"
	assert_refused "Cortex-M0+ has no cycle counter"
	assert_refused "PCSR reads 0"
	STATUS=1 tcl_on 'cyccnt measure slow' --secure slow "$FIRMWARE/slow.elf"
	assert_refused "did not move"
}

@test "field 3 and 4: delays on the counter are exact, and calls that write it are dropped" {
	tcl_on 'keep [cyccnt measure delay_cycles 3]' "$FIRMWARE/delay.elf"
	assert_true_figures delay_cycles 3
	tcl_on 'attempt cyccnt measure always_zeroes; attempt cyccnt measure zeroes_last' "$FIRMWARE/zeroing.elf"
	assert_refused "always_zeroes: 10 calls in a row were dropped: the firmware wrote"
	assert_refused "zeroes_last: 10 calls in a row were dropped: the firmware wrote"
	tcl_on 'keep [cyccnt measure sometimes_zeroes 6]' "$FIRMWARE/zeroing.elf"
	assert_true_figures sometimes_zeroes 6
	assert_json result.json '.dropped > 0'
	assert_as_found
}

@test "field 5: a call of ten thousand million cycles" {
	tcl_on 'cyccnt clock 4GHz; keep [cyccnt measure marathon]' --clock 4GHz --sleep-counter runs --start-halted \
		"$FIRMWARE/marathon.elf"
	assert_true_figures marathon 1
	assert_contains "$output" "1 of 1 calls slept"
}

@test "field 7 and 23: a sleeping core is exact, also when its sleep wipes the DWT, and its clock is not guessed" {
	tcl_on 'attempt cyccnt clock; keep [cyccnt measure filter 5]' "$FIRMWARE/sleepy.elf"
	assert_contains "$output" "the core slept"
	assert_true_figures filter 5
	tcl_on 'keep [cyccnt measure report 220]' --latency 0 --deep-sleep wipes "$FIRMWARE/sleepy-deep.elf"
	assert_true_figures report 220
}

@test "field 8 and 9: a reset costs its call, and a watchdog is named" {
	for wipes in none units all; do
		# Six stops calibrate; then each call has two.
		tcl_on 'keep [cyccnt measure slow 5]' --reset-at-halt 11 --reset-wipes $wipes "$FIRMWARE/slow.elf"
		assert_true_figures slow 5
		assert_json result.json '.resets == 1 and .dropped == 1'
		assert_as_found
	done
	STATUS=1 tcl_on 'cyccnt measure compute' --chip unknown --watchdog 300us --latency 1ms "$PRODUCT"
	assert_refused watchdog
}

@test "field 10: the user's breakpoints, at the entry too, cost nothing and stay; so does polling" {
	tcl_on "init; halt; bp $(address_of "$CASES" tail_caller) 2 hw; bp $(address_of "$CASES" tail_callee) 2 hw; poll off
		keep [cyccnt measure tail_caller 3]; echo [poll]; exec cyccnt-sim --control truth >during.json" "$CASES"
	assert_true_figures tail_caller 3
	assert_contains "$output" "background polling: off"
	assert_json during.json '.boards[0].state | .breakpoints == 2 and .watchpoints == 0 and .halted'
}

@test "a watchpoint of the user's that stops the core in each call is named, and stays" {
	# The handler begins by clearing TIM2's status register.
	tcl_on 'init; halt; wp 0x40000010 4 w
		attempt cyccnt measure TIM2_IRQHandler; exec cyccnt-sim --control truth >during.json' "$PRODUCT"
	assert_json during.json '.boards[0].state.watchpoints == 1'
	assert_refused "in a row were dropped: another watchpoint stopped the core"
}

@test "field 11 and 12: code in RAM and a stale ELF are refused; a Cortex-M7 or M33 is exact, in RAM too" {
	local at
	at=$(make_stale "$CASES" qsort)
	ELF=stale.elf tcl_on 'attempt cyccnt measure ram_func; attempt cyccnt measure qsort' "$CASES"
	assert_refused "breakpoints do not reach"
	assert_refused "qsort differs at $at"
	tcl_on 'keep [cyccnt measure ram_func 4]' --core m7 --breakpoint-erratum "$FIRMWARE/cases-m7.elf"
	assert_true_figures ram_func 4
	for core in m7 m33; do
		tcl_on 'keep [cyccnt measure SysTick_Handler 4]' --core $core "$FIRMWARE/cases-$core.elf"
		assert_true_figures SysTick_Handler 4
	done
}

@test "field 13 and 14: readable names work, and the others get candidates" {
	tcl_on 'foreach name {Motor::stop motor::control::update pid_step names_spi.c:init motor::sensor::read
			sensor::read "<motor::Pwm as core::ops::drop::Drop>::drop" a,b =1+1} {
			echo "= [dict get [cyccnt measure $name] count]"
		}
		foreach name {init Motor::step everywhere uart_stat a..b} {attempt cyccnt measure $name}' --clock 1MHz "$FIRMWARE/names.elf"
	assert_equal "$(grep -c '^= 1' <<<"$output")" 9
	for text in names_uart.c:init _ZN5Motor4stepEf "inlined it everywhere" "did you mean 'uart_start'" cyc-region; do
		assert_contains "$output" "$text"
	done
}

@test "field 15 and 22: a call that never comes or never ends is named, and interrupts are unmasked again" {
	# A clock that moves only when it is read, so that a busy machine cannot use up the time before the call hangs.
	local patient='rename clock real_clock; proc clock {unit} {incr ::now 1000}; cyccnt timeout 1'
	tcl_on "$patient"'; keep [cyccnt measure fourth_hangs 10]
		rename clock {}; rename real_clock clock; cyccnt timeout 0.2; attempt cyccnt measure on_button' \
		--clock 2MHz --start-halted "$FIRMWARE/product-hangs.elf"
	assert_true_figures fourth_hangs 3
	assert_contains "$output" "Only 3 of 10 calls: no further call within 1 s (the core is in fourth_hangs)"
	assert_contains "$output" "never entered"
	STATUS=1 tcl_on 'cyccnt mask-irq on; keep [cyccnt measure compute 5]; '"${patient/1000/50000}"'; cyccnt timeout 100
		cyccnt measure delay_ticks' --clock 2MHz "$PRODUCT"
	assert_true_figures compute 5
	assert_truth 'all(.calls[] | select(.name == "compute" and .return_halts > 0); .interrupted | not)'
	assert_contains "$output" "needed an interrupt that was held off"
	assert_as_found
	assert_truth '.state.halted | not'
}

@test "field 16: files that are not the image are named as such" {
	arm-none-eabi-objcopy -O binary "$CASES" fw.bin
	arm-none-eabi-strip -o stripped.elf "$CASES"
	head -c 3000 "$CASES" >cut.elf
	: >empty.elf
	while IFS='|' read -r file cause; do
		run -1 openocd -c "$NO_PORTS" -f "$CFG" -c "cyccnt elf $file; shutdown"
		assert_contains "$output" "$cause"
	done <<-END
		fw.bin|not an ELF
		empty.elf|not an ELF
		/bin/sh|not built for 32-bit
		stripped.elf|stripped
		cut.elf|cut off
		missing.elf|No such file
		.|folder
	END
	run -1 openocd -c "$NO_PORTS" -f "$CFG" -c 'cyccnt elf {|touch made}; shutdown'
	assert_contains "$output" "No such file"
	[[ ! -e made ]]
}

@test "field 20 and 21: a function that runs once at boot, and a core that is stopped at the entry" {
	tcl_on 'init; reset halt; keep [cyccnt measure board_init]' "$PRODUCT"
	assert_true_figures board_init 1
	tcl_on "init; reset halt; bp $(address_of "$PRODUCT" board_init) 2 hw; resume; wait_halt
		keep [cyccnt measure board_init]" "$PRODUCT"
	assert_true_figures board_init 1
}

@test "Rust's names read as binutils prints them" {
	cat >symbols <<-'END'
		_ZN70_$LT$app..Ring$LT$T$GT$$u20$as$u20$core..iter..Extend$LT$$RF$T$GT$$GT$6extend17h0f1e2d3c4b5a6978E
		_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE
		_RNvNtCs1234_5motor6sensor4read
		_RNvMNtCs1a_3app3pidNtB2_3Pid4step
		_RNvXs_NtCs1a_3app3pwmNtB4_3PwmNtNtNtCs2_4core3ops4drop4Drop4drop
		_RINvCs1a_3app6filterRShTmlEAtj10_EB2_
		_RINvCs1a_3app5scaleQAfj4_TbEEB2_
		_RNCNvCs1a_3app4mains_0B3_
		_RNvMs0_Cs1a_3appINtB5_4RinghKj20_E4pushB5_
	END
	c++filt -s rust --no-verbose <symbols >expected
	run -1 grep '^_[RZ]' expected
	openocd -c "$NO_PORTS" -f "$CFG" -c 'foreach symbol [read [open symbols]] {puts [_cyccnt_readable $symbol]}; shutdown' >names
	diff expected names
	run -0 openocd -c "$NO_PORTS" -f "$CFG" -c 'echo "endless [_cyccnt_readable _RNvB_1a]"; shutdown'
	assert_contains "$output" "endless _RNvB_1a"
}

@test "a link error is known as such in the words of newer OpenOCD too" {
	local newer='rename read_memory real_read; proc read_memory {args} {error "failed to read memory"}'
	STATUS=1 tcl_on "init; $newer; cyccnt measure leaf" "$CASES"
	assert_refused "cyccnt: the probe or the target does not answer"
}

@test "sample does not charge the sleep after a handler to it" {
	tcl_on 'init; set r [cyccnt sample 0.3]; echo "asleep [expr {100 * [dict get $r counts {(asleep or unreadable)}] / $r(samples)}]"' \
		--sleep-pcsr wfi "$FIRMWARE/straight-onexit.elf"
	assert_truth ".sampled | 100 * .sleep_cycles / .cycles - $(sed -n 's/^asleep //p' <<<"$output") | fabs < 5"
}

@test "sample leaves a core that stops at a BKPT instruction there" {
	tcl_on 'init; rename profile real_profile; proc profile {args} {mww 0xe000ed04 0x80000000; real_profile {*}$args}
		attempt cyccnt sample 100' --clock 2MHz "$FIRMWARE/needs.elf"
	assert_contains "$output" "the core halted at $(address_of "$FIRMWARE/needs.elf" NMI_Handler)"
	assert_truth ".state | .halted and .breakpoints == 0 and .pc == $(($(address_of "$FIRMWARE/needs.elf" NMI_Handler)))"
}
