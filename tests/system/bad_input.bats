#!/usr/bin/env bats
# Bad input gets one clear message and the right exit status, and no figure.
# shellcheck disable=SC2154 # set by run
load helpers
load sim

CASES=$FIRMWARE/cases.elf

# assert_refused PART: one line on standard error that holds PART, and nothing on standard output.
assert_refused() {
	assert_contains "$stderr" "$1"
	assert_equal "${#stderr_lines[@]}:$output" "1:"
}

@test "bad input: no probe" {
	for command in info sample "measure 0x08000100"; do
		STATUS=3 on_board "$CASES" -- bash -c "cyccnt-sim --control unplug && cyccnt $command"
		assert_refused "no probe is attached"
	done
}

@test "bad input: an unknown name is refused before the probe is touched" {
	STATUS=2 measure_on "$CASES" -- recruse
	assert_refused "recurse"
	assert_truth '.debugger.packets == 0'
	STATUS=2 on_board "$CASES" -- cyccnt measure leaf
	assert_refused "-e"
}

@test "bad input: a file that is no ELF, or is not there" {
	echo hello >notes.txt
	STATUS=2 on_board "$CASES" -- cyccnt sample -e notes.txt
	assert_refused "notes.txt"
	STATUS=2 on_board "$CASES" -- cyccnt sample -e missing.elf
	assert_refused "missing.elf"
}

@test "bad input: nonsense commands and options" {
	local row
	while IFS='|' read -r row part; do
		# shellcheck disable=SC2086 # the row holds several words
		run -2 --separate-stderr cyccnt $row
		assert_refused "$part"
	done <<-'EOF2'
		mesure|did you mean 'measure'
		measure|name a function
		measure --mask-irg 0x100|did you mean --mask-irq
		measure -Z 0x100|unknown option '-Z'
		measure 0x100 -n|--count needs a value
		measure 0x100 -n 0|--count: '0' is outside
		measure 0x100 -n 1e3|not a whole number
		measure 0x100 --method guess|not auto, halt, poll, trace or sample
		measure 0x100 --no-halt --method halt|contradict
		measure 0x100 --no-halt --mask-irq|--mask-irq needs to halt
		measure 0x100 --timeout soon|not a duration
		measure 0x100 --clock 168|write 168MHz
		measure 0x100 --freeze all|only 'timers'
		sample --rate -5|not a frequency
		sample --speed 4|outside 50kHz
		sample -p swd|not cmsis-dap
		sample --usb-path /dev/bus|not a USB path
		sample --offset 0x4000|name it with -e
		sample firmware.elf|unexpected 'firmware.elf'
		info --format html|text or json
	EOF2
}

@test "bad input: every command has a help page" {
	commands=$(cyccnt --help | grep -oP '^  \K[a-z]+')
	for command in $commands; do
		run -0 cyccnt "$command" --help
		assert_contains "$output" "Usage: cyccnt $command"
	done
}

@test "bad input: a function that is never called" {
	STATUS=4 measure_on "$CASES" -- --clock 16MHz --timeout 200ms never_called
	assert_contains "$stderr" "never_called: never entered"
	assert_json result.json '.timings[0] | .count == 0 and (has("min") or has("mean") | not)'
}

@test "bad input: a probe whose every answer is garbled" {
	STATUS=3 measure_on --garble 100 "$CASES" -- leaf
	assert_refused "garbled"
}

@test "bad input: a probe that garbles some answers costs calls, and no figure is wrong" {
	measure_on --garble 4 "$CASES" -- --clock 16MHz -n 60 leaf
	assert_exact leaf 60 60
	assert_contains "$stderr" "garbled"
	assert_truth '.debugger.garbled > 0'
	assert_untouched
}

@test "bad input: a probe that turns bad in a run ends it, and keeps the good calls" {
	STATUS=3 on_board "$CASES" -- "${DURING[@]}" 'sim wait halts 140; sim set garble 100' \
		cyccnt measure -e "$CASES" --format json --clock 16MHz --timeout 500ms -n 1000000 leaf
	assert_contains "$stderr" "garbled"
	assert_exact leaf "$(jq '.timings[0].count' result.json)" 3
}

@test "bad input: an ELF cannot make cyccnt open a file that it names" {
	mkfifo never-written
	printf '%s\0%s' "$PWD/never-written" 01234567890123456789 >link.bin
	# Every name in the debug information now refers to the other file: DW_FORM_strp becomes DW_FORM_strp_sup.
	arm-none-eabi-objcopy --dump-section .debug_abbrev=abbrev.bin "$CASES" copy.elf
	LC_ALL=C sed -i 's/\x03\x0e/\x03\x1d/g' abbrev.bin
	arm-none-eabi-objcopy --update-section .debug_abbrev=abbrev.bin --add-section .gnu_debugaltlink=link.bin "$CASES" linked.elf
	on_board "$CASES" -- timeout -s KILL 60 cyccnt sample -e linked.elf -t 100ms --by inlined
	assert_contains "$output" "no halts"
}
