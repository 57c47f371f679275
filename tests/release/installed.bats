#!/usr/bin/env bats
# An installation in $CYC_PREFIX, used from another folder with nothing of the build. Without that variable, it is the
# unpacked Debian packages. In /usr, where they are really installed, the scripts must work without `cyccnt setup`.
load ../system/helpers
load ../system/sim
load ../system/scripts

PREFIX=${CYC_PREFIX:-$BUILD/package/root/usr}
ELF=$PREFIX/share/cyccnt/demo.elf

setup() {
	enter_sandbox
	PATH=$PREFIX/bin:${PATH//"$BUILD":/}
	[[ $PREFIX == /usr ]] || cyccnt setup
	mkdir "any folder"
	cd "any folder" || return
}

@test "the demo runs" {
	run -0 cyccnt-demo
	assert_contains "$output" "pid_step: 100 calls, exact"
	assert_contains "$output" "more cycles in crc32 (crc32.c:"
	assert_contains "${output#*--no-halt TIM2_IRQHandler}" "Mean duration: "
	assert_contains "${output#*--no-halt TIM2_IRQHandler}" "Cost: no halts."
	assert_contains "$output" "/share/cyccnt && cyccnt-sim demo.elf -- bash"
	assert_empty "$(ls -A)"
}

@test "openocd -f cyccnt.cfg times a call" {
	run -0 cyccnt-sim --truth truth.json "$ELF" -- openocd -c "$NO_PORTS" -f cyccnt.cfg \
		-c "cyccnt timeout 100; cyccnt elf {$ELF}; echo \"got [dict get [cyccnt measure crc32] max].\"; shutdown"
	assert_contains "$output" "got $(true_calls crc32 | jq '.[-1].cycles')."
}

@test "gdb's cyc-measure times a call" {
	# shellcheck disable=SC2016 # gdb's variable
	run -0 cyccnt-sim --truth truth.json "$ELF" -- gdb-multiarch -batch "$ELF" -ex 'set remotetimeout 60' \
		-ex "target extended-remote ${PIPED_OPENOCD/"$CFG"/cyccnt.cfg}" -ex 'cyc-clock 16MHz' -ex 'cyc-measure crc32 1' \
		-ex 'printf "got %lld.\n", $cyc_last'
	assert_contains "$output" "got $(true_calls crc32 | jq '.[-1].cycles')."
}

@test "gdb's scripts load a second time without a question, and leave confirm as it was" {
	for confirm in on off; do
		run -0 timeout 100 script -qec "gdb-multiarch -q -nx -iex 'set pagination off' -iex 'set confirm $confirm' $(
			printf -- '-x %q ' "$PREFIX"/share/cyccnt/{cyccnt,ascend-twin}.gdb{,}) -ex 'show confirm' -ex quit" /dev/null </dev/null
		assert_lacks "$output" Redefine
		assert_contains "$output" "is $confirm."
	done
}

@test "man finds the pages, and the completions are there" {
	for page in cyccnt cyccntd cyccntd.conf cyccnt-sim cyccnt-demo; do
		assert_contains "$(man -M "$PREFIX/share/man" $page)" "$page - "
	done
	ls "$PREFIX"/share/bash-completion/completions/{cyccnt,cyccntd,cyccnt-sim}
}
