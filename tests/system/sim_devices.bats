#!/usr/bin/env bats
# Stock OpenOCD and gdb must take each virtual probe and chip for a real one.
# shellcheck disable=SC2016,SC2154 # $ belongs to Tcl, gdb or an inner shell; $shown is from the helpers
load sim_helpers

# assert_debuggable SIMULATOR_ARGUMENTS... ELF: break, step, read memory, reset.
assert_debuggable() {
	local elf=${*: -1} entry
	entry=$(address "$elf" leaf)
	openocd_on "halt; bp $entry 2 hw; resume; wait_halt; show [pc]; rbp $entry; cortex_m maskisr steponly; step
		show [pc] [dict get [get_reg r0] r0] [mrw $(address "$elf" SystemCoreClock)]; reset halt; show [pc]" "$@"
	assert_shown "$(printf '%x %x 5 f42400 %x' "$entry" $((entry + 2)) "$(address "$elf" Reset_Handler)")"
	assert_lacks "$output" Error
	assert_truth '.faults == 0 and .debugger.resets == 1 and .debugger.oversized == 0'
}

@test "OpenOCD debugs through each probe" {
	TARGET=stm32f4x assert_debuggable "$COUNTED"
	TARGET=stm32f4x assert_debuggable --packet-size 64 --wait 25 "$COUNTED"
	assert_truth '.debugger.waits > 0'
	TARGET=stm32f4x assert_debuggable --probe cmsis-dap-v1 "$COUNTED"
	INTERFACE=jlink TARGET=stm32f4x assert_debuggable --probe jlink "$COUNTED"
	assert_contains "$output" 'VTarget = 3.300 V'
}

@test "OpenOCD debugs each chip" {
	TARGET=stm32f7x assert_debuggable --core m7 "$FIRMWARE/counted-fpu.elf"
	assert_contains "$output" Cortex-M7
	TARGET=stm32l5x assert_debuggable --core m33 "$FIRMWARE/counted-fpu.elf"
	assert_contains "$output" Cortex-M33
	TARGET=stm32g0x assert_debuggable --core m0plus "$FIRMWARE/counted-m0.elf"
	assert_contains "$output" Cortex-M0+
	TARGET=nrf52 assert_debuggable --chip nrf52 "$COUNTED"
	AP=2 CONFIG='cortex_m reset_config sysresetreq' assert_debuggable --chip unknown --ap 2 "$COUNTED"
}

@test "OpenOCD wakes a dormant port, and reaches both cores by multi-drop and by ADIv6" {
	TARGET=rp2040 assert_debuggable --chip rp2040 "$FIRMWARE/counted-m0.elf"
	assert_contains "$output" '[rp2040.core1] Cortex-M0+'
	TARGET=rp2040 CONFIG='targets rp2040.core1' \
		assert_debuggable --chip rp2040 --firmware-core 1 "$FIRMWARE/counted-m0.elf"
	DAP_FLAGS=-adiv6 AP=0x4000 CONFIG='cortex_m reset_config sysresetreq' \
		assert_debuggable --chip rp2350 --firmware-core 1 "$COUNTED"
}

@test "OpenOCD knows the chips' flash" {
	TARGET=stm32f4x openocd_on 'flash probe 0' "$COUNTED"
	assert_contains "$output" 'flash size = 1024 KiB'
}

@test "gdb breaks, steps through an IT block, watches and calls a function" {
	TARGET=stm32f4x CONFIG='gdb_port pipe' write_openocd_config
	run -0 cyccnt-sim "$COUNTED" -- gdb-multiarch -batch -nx "$COUNTED" \
		-ex 'target extended-remote | openocd -f virtual.cfg' -ex 'monitor cortex_m maskisr steponly' \
		-ex 'hbreak *conditional' -ex continue -ex delete \
		-ex 'stepi 3' -ex 'info symbol $pc' -ex 'stepi 2' -ex 'info symbol $pc' \
		-ex 'watch rounds' -ex continue -ex delete \
		-ex 'set $pc = leaf' -ex 'stepi' -ex 'print $r0' -ex detach
	assert_contains "$output" 'conditional + 6 in'
	assert_contains "$output" 'conditional + 10 in'
	assert_contains "$output" 'New value = '
	assert_contains "$output" '$1 = 5'
}

# bats test_tags=realtime
@test "OpenOCD's profile agrees with the truth" {
	TARGET=stm32f4x openocd_on 'profile 10 gmon.out 0x08000000 0x08010000' --packet-size 64 "$FIRMWARE/cases.elf"
	arm-none-eabi-gprof -b -p "$FIRMWARE/cases.elf" gmon.out >flat.txt
	share=$(awk '$NF == "qsort" { print $1 }' flat.txt)
	assert_truth ".sampled.functions | map(select(.address < 536870912)) | INDEX(.name) |
		.qsort.cycles / (map(.cycles) | add) * 100 - $share | fabs < 5"
	assert_truth '.debugger.pcsr_reads >= 10000 and .debugger.memory_writes == 0'
}

@test "a probe that is denied, held or unpowered, and a locked chip, turn OpenOCD away" {
	STATUS=1 openocd_on '' --access denied "$COUNTED"
	assert_contains "$output" 'unable to find a matching CMSIS-DAP device'
	STATUS=1 openocd_on '' --access held "$COUNTED"
	assert_contains "$output" 'Resource busy'
	STATUS=1 INTERFACE=jlink openocd_on '' --probe jlink --no-power "$COUNTED"
	assert_contains "$output" 'VTarget = 0.000 V'
	assert_contains "$output" 'cannot read IDR'
	TARGET=nrf52 openocd_on '' --chip nrf52 --locked "$COUNTED"
	assert_contains "$output" 'AP lock engaged'
}

@test "a second program finds the probe busy" {
	openocd_on 'catch {exec openocd -f virtual.cfg -c init -c shutdown 2>@1} second; echo $second' "$COUNTED"
	assert_contains "$output" 'Resource busy'
}

@test "boards are told apart by serial, and each has its truth" {
	CONFIG='adapter serial right' openocd_on halt --serial left "$COUNTED" --serial right --core m7 "$COUNTED" \
		--probe stlink --no-serial "$COUNTED"
	assert_contains "$output" Cortex-M7
	assert_json truth.json '[.boards[] | [.serial, .debugger.halts]] == [["left", 0], ["right", 1], ["", 0]]'
}

@test "a probe that was pulled fails its program, and comes back" {
	write_openocd_config
	run_checked cyccnt-sim "$COUNTED" -- sh -c '
		openocd -f virtual.cfg -c "init; poll off; control unplug; echo [catch {mrw 0x20000000}]=failed; shutdown"
		cyccnt-sim --control plug && openocd -f virtual.cfg -c "init; show [mrw 0xe000ed00]; shutdown"'
	assert_contains "$output" 1=failed
	assert_contains "$output" '= 410fc241'
}

@test "the control verbs raise, reset, switch off and reflash" {
	cp "$FIRMWARE/cases.elf" 'other image.elf'
	cyccnt-sim --truth truth.json --watch-irqs "$COUNTED" "$COUNTED" -- sh -ec '
		control() { cyccnt-sim --board 1 --control "$1"; }
		control "raise 29"; control "wait cycles +100"; control truth >raised.json
		control reset; control "power off"; control "power on"
		control "load other image.elf"; control "wait cycles +100000"
		cyccnt-sim --control truth >both.json'
	assert_json raised.json '[.boards[].exceptions[].number] | (map(select(. == 45)) | length) - (map(select(. == 22)) | length) == 1'
	assert_json both.json '[.boards[].resets] == [0, 2]'
	assert_json truth.json '[.boards[] | any(.functions[]; .name == "recurse")] == [false, true]'
}

@test "COMMAND's status and signals pass through, from a folder with a space" {
	mkdir 'my tools'
	cp "$BUILD/cyccnt-sim" "$BUILD/libcyccnt-sim-shim.so" 'my tools'
	write_openocd_config
	run -7 'my tools/cyccnt-sim' "$COUNTED" -- sh -c 'openocd -f virtual.cfg -c "init; shutdown" && exit 7'
	run -143 cyccnt-sim --truth truth.json "$COUNTED" -- sh -c 'kill $PPID; exec sleep 100'
	assert_truth '.cycles > 0'
	run -127 cyccnt-sim "$COUNTED" -- no-such-program
}

@test "bad input gets one message" {
	refuses() {
		run -125 cyccnt-sim "${@:2}"
		assert_contains "$output" "$1"
		assert_equal "${#lines[@]}" 1
	}
	head -c 5000 "$COUNTED" >cut.elf
	refuses 'cut off' cut.elf -- true
	refuses 'not an ELF file' "$BATS_TEST_FILENAME" -- true
	refuses 'not an image for' /bin/sh -- true
	refuses 'did you mean --latency' --latncy 1ms "$COUNTED" -- true
	refuses 'not one of m4|' --core m5 "$COUNTED" -- true
	refuses 'go before its image' "$COUNTED" --wait 5 -- true
	refuses "no symbol 'lef'" --watch lef "$COUNTED" -- true
	refuses 'only inside' --control reset
	refuses 'unknown verb' "$COUNTED" -- cyccnt-sim --control jump
}

@test "every option is in the manual" {
	options=$(cyccnt-sim --help | grep -o '^  --[a-z-]*' | grep -v help)
	for option in $options; do
		grep -q -e "$option" "$TOP/docs/simulator.md" || fail "docs/simulator.md lacks $option"
	done
}
