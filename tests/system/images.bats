#!/usr/bin/env bats
# Images of several files, through a daemon and a recording, and sources that have moved.
# shellcheck disable=SC2154 # those that daemon.bash sets
load helpers
load daemon

ELF=$FIRMWARE/variables.elf

@test "images: an ELF with its debug file serves a daemon, a client and a recording" {
	arm-none-eabi-objcopy --only-keep-debug "$ELF" fw.debug
	arm-none-eabi-objcopy --strip-all "$ELF" fw.elf
	rack "$ELF"
	serve -e fw.elf -e fw.debug --watch motor.trim
	wait_until board_is default '.variables[0].last == -7'
	cyccnt sample --remote "$url" -e fw.elf -e fw.debug -t 200ms -o run.cyc >/dev/null
	rm fw.elf fw.debug
	cyccnt report run.cyc --format json >result.json
	assert_json result.json '.image.name == "fw.elf" and .functions[0].name == "main"'

	mkdir -p moved/firmware
	sed 's/.*/marked line/' "$TOP/tests/firmware/variables.c" >moved/firmware/variables.c
	assert_contains "$(cyccnt report run.cyc --annotate main --source-dir moved)" "marked line"
	assert_lacks "$(cyccnt report run.cyc --annotate main)" "marked line"
}
