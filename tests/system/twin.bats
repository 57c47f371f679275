#!/usr/bin/env bats
# The twin commands on programs that work.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # $ names gdb's variables; each test has its own; bats sets the rest
load twin_helpers

# walk 'ARGUMENTS' 'NAME:BLOCK:INDEX...': steps from the first line, through the barrier, to the end.
walk() {
	local number=3 mark
	printf 'while $twin_live\ntwin-next\nend\n' >rest.gdb
	debug "$1 sum" 'twin-run sum_custom' twin-cores twin-next twin-next twin-next twin-next twin-next twin-next \
		'source rest.gdb' twin-next
	assert_equal "$(columns 2 2 3 4)" "$2"
	assert_equal "$(columns 2 7 8 | tr ' ' '\n' | sort -u)" "held:$(at first)"
	for mark in second write check barrier after store; do
		assert_equal "$(reply $number | sed -n 's/^[^[].*: \(held\|waiting\|exited\)/\1/p')" "held at $(at $mark)"
		number=$((number + 1))
	done
	assert_contains "$output" 'The launch is over.'
	assert_contains "$output" 'The program exited with status 0.'
	assert_same_output "$1 sum"
}

@test "lock step: a cube and two vectors, spinning" {
	gdb_options=()
	walk '-m mix -b 2 -w spin' 'AIC_0:0:0 AIV_0:0:0 AIV_1:0:1 AIC_1:1:1 AIV_2:1:2 AIV_3:1:3'
}

@test "lock step: a cube and two vectors, sleeping" {
	walk '-m mix -w sleep' 'AIC_0:0:0 AIV_0:0:0 AIV_1:0:1'
}

@test "lock step: one cube to one vector, yielding" {
	walk '-m 1:1 -b 2 -w yield' 'AIC_0:0:0 AIV_0:0:0 AIC_1:1:1 AIV_1:1:1'
}

@test "lock step: cubes only, polling" {
	walk '-m aic -b 2 -w poll' 'AIC_0:0:0 AIC_1:1:1'
}

@test "lock step: vectors only" {
	walk '-m aiv -b 2 -w sleep' 'AIV_0:0:0 AIV_1:1:1'
}

@test "lock step: coupled cores" {
	walk '-m coupled -b 2' 'CORE_0:0:0 CORE_1:1:1'
}

@test "lock step: a runtime with unknown symbols falls back on fork order, and says so" {
	program=$PWD/standin-renamed
	walk '-w sleep' 'CORE_0:-:- CORE_1:-:- CORE_2:-:-'
	says 1 "symbols are unknown, so cores are named by fork order"
}

@test "cores that enter the kernel only when needed behave like the others" {
	debug '-w sleep sum' 'set $twin_lazy = 1' 'twin-run sum_custom' twin-cores 'twin-core 2' twin-next \
		'twin-print core' twin-continue
	assert_equal "$(columns 3 2 7 8)" "AIC_0:held:$(at first) AIV_0:held:$(at first) AIV_1:held:$(at first)"
	says 4 '[AIV_1, core 2]' "$(at first)"
	says 5 "AIC_0, AIV_0, AIV_1: held at $(at second)"
	assert_equal "$(reply 6 | xargs)" 'AIC_0 0 AIV_0 1 AIV_1 2'
	assert_same_output '-w sleep sum'
}

@test "twin-step enters functions, and twin-until crosses barriers" {
	debug 'sum' 'twin-run sum_custom' "twin-until $(line check)" twin-step "twin-until $(at store)" 'twin-print total'
	says 2 "AIC_0, AIV_0, AIV_1: held at $(at check)"
	says 3 "AIC_0, AIV_0, AIV_1: held at $(at misbehave)"
	says 4 "AIC_0, AIV_0, AIV_1: held at $(at store)"
	assert_equal "$(reply 5 | xargs)" 'AIC_0 303 AIV_0 303 AIV_1 303'
}

@test "cores on different paths: a step leaves the consumers waiting, which is no deadlock" {
	debug '-w sleep pipeline' 'twin-run pipeline_custom' twin-next twin-next twin-next twin-why 'twin-print core' \
		twin-next twin-next twin-next twin-next twin-continue
	says 4 "AIV_0, AIV_1: waiting at $(at consume)"
	says 5 "AIV_0, AIV_1: waiting on flag 5 at $(at consume)" 'Not arrived:' 'AIC_0: held at'
	assert_equal "$(reply 6 | xargs)" 'AIC_0 0 AIV_0 1 AIV_1 2'
	says 10 "AIV_0, AIV_1: held at $(at consumed)"
	assert_lacks "$output" Deadlock
	assert_same_output '-w sleep pipeline'
}

@test "barriers in a loop, in a template kernel, are no deadlock" {
	debug '-m aiv -b 2 rounds' 'twin-run rounds_custom' twin-continue
	says 1 "$(at rounds-first)"
	assert_lacks "$output" Deadlock
	assert_same_output '-m aiv -b 2 rounds'
}

@test "gdb's own break, print, backtrace, display and next work on the selected core" {
	debug '-w sleep sum' 'twin-run sum_custom' 'twin-core AIV_1' next next 'print mine' backtrace 'display mine' \
		"break $(line store) if core > 0" twin-continue 'print core' twin-continue 'print $twin_core' delete twin-continue
	says 4 @write
	says 5 '= 102'
	says 6 '#0  sum_custom' RunKernelFunctionOnCpu main
	assert_equal "$( (reply 9 && reply 11) | sed -n 's/ hit breakpoint.*//p' | sort | xargs)" 'AIV_0 AIV_1'
	says 9 "$(at store)" "core $(reply 10 | cut -d ' ' -f 3)]"
	says 11 "core $(reply 12 | cut -d ' ' -f 3)]"
	assert_contains "$(reply 9 && reply 11)" 'mine = 102'
	assert_same_output '-w sleep sum'
}

@test "a breakpoint and a dprintf that are set before twin-run work in every core" {
	debug '-m aiv -b 3 -w sleep sum' "dprintf $(line write),\"mine is %d\\n\",mine" "break $(line store) if core == 2" \
		'twin-run sum_custom' twin-continue twin-continue
	assert_equal "$(reply 4 | sed -n 's/^mine is //p' | sort | xargs)" '100 101 102'
	says 4 'AIV_2 hit breakpoint 2'
	assert_same_output '-m aiv -b 3 -w sleep sum'
}

@test "gdb's own next and continue come back from a barrier, and the host is not let wait" {
	debug '-m aiv -b 2 sum' 'twin-run sum_custom' "twin-until $(line barrier)" next continue twin-next \
		'inferior 1' continue twin-continue
	says 3 'AIV_0 waits for other cores' "$(at barrier)"
	says 4 'AIV_0 waits for other cores'
	says 5 "AIV_0, AIV_1: held at $(at after)"
	says 7 'The host would wait for ever'
	assert_same_output '-m aiv -b 2 sum'
}

@test "twin-print and twin-all label each core, keep quotes, and survive errors" {
	debug '-m aiv -b 2 sum' 'twin-run sum_custom' "twin-until $(line check)" 'twin-core 1' up \
		'twin-print/x mine + 1' 'twin-print nothing' 'twin-all printf "%d | %d\n", $twin_core, block_idx' \
		'twin-all backtrace 1' 'twin-all next' frame 'print $_inferior'
	says 5 'AIV_0   0x65'
	assert_equal "$(reply 6 | grep -c '^AIV_[01] .*No symbol "nothing"')" 2
	assert_equal "$(reply 7 | xargs)" '[AIV_0, core 0] 0 | 0 [AIV_1, core 1] 1 | 1'
	assert_equal "$(reply 8 | grep -c '^#0  sum_custom')" 2
	says 9 'twin-all is for commands that look at one core'
	says 10 '#1 ' RunKernelFunctionOnCpu
	says 11 '= 3'
}

@test "twin-run picks a kernel's launch among other kernels, forks and shell commands" {
	local steps='-m aiv -b 2 -w sleep fork system sum soft sum system sum'
	debug "$steps" 'twin-run sum_custom 2' 'print launch_number' 'print $twin_cores' "twin-until $(line result)" \
		twin-next 'print launch_number' twin-continue
	says 2 '= 3'
	says 3 '= 2'
	says 4 'The launch is over.'
	says 5 '2 cores are held at sum_custom.'
	says 6 '= 4'
	assert_same_output "$steps"
}

@test "twin-continue reaches breakpoints in the host and in another kernel, whose cores can then be stepped" {
	debug '-m aiv -b 2 sum rounds' 'twin-run sum_custom' "tbreak $(line result)" "break $(line rounds-first)" \
		twin-continue twin-cores twin-continue delete twin-next twin-continue
	says 4 'The host hit breakpoint' "$(at result)"
	says 5 'The host is between launches'
	says 6 'AIV_0 hit breakpoint' "$(at rounds-first)"
	says 8 "AIV_0, AIV_1: held at standin.cpp:$(($(line rounds-first) + 1))"
	assert_same_output '-m aiv -b 2 sum rounds'
}

@test "twin-only holds one core in each launch, and the others run free" {
	debug '-w sleep sum soft sum' 'twin-only sum_custom AIV_1' twin-cores "break $(line store)" twin-continue \
		'print total' 'twin-core 0' twin-continue 'print total' twin-continue
	assert_equal "$(columns 2 2 7)" 'AIC_0:runs AIV_0:runs AIV_1:held'
	says 4 'AIV_1 hit breakpoint'
	says 5 '= 303'
	says 6 'AIC_0 cannot be selected: it runs free.'
	says 8 '= 903'
	assert_same_output '-w sleep sum soft sum'
}

@test "twin-only takes the first core, and a core of an unknown runtime" {
	debug '-w sleep sum' 'twin-only sum_custom 0' next 'print core' twin-continue
	says 3 '= 0'
	assert_same_output '-w sleep sum'
	program=$PWD/standin-renamed
	debug '-w sleep sum' 'twin-only sum_custom 1' next 'print core' twin-continue 'twin-only sum_custom 3'
	says 3 '= 1'
	says 4 'The program exited with status 0.'
	says 5 'There is no core 3: this launch has cores 0 to 2.'
}

@test "twin-tensor shows each element type as numbers" {
	debug '-m aiv tensors' 'twin-run tensors_custom' "twin-until $(line tensors)" next \
		'twin-tensor '{h,b,f,i8,u16,i64,'alias 2','gh 2','brains 99','(half*)x.address_ 1',h.address_,nothing}
	says 4 'half at' '9 of 9 elements'
	assert_equal "$(numbers 4)" '1 -2.5 65504 5.96046e-08 -0 inf -inf nan 0.333252'
	assert_equal "$(numbers 5)" '1 -3.14062 3.38953e+38 inf'
	assert_equal "$(numbers 6)" '0.5 -1e+10 3.25'
	assert_equal "$(numbers 7)" '-128 65 0'
	assert_equal "$(numbers 8)" '65535 1'
	assert_equal "$(numbers 9)" '-9223372036854775808 9007199254740993'
	assert_equal "$(numbers 10)" '1 -2.5'
	assert_equal "$(numbers 11)" '-2.5 0'
	assert_equal "$(numbers 12)" "$(numbers 5)"
	assert_equal "$(numbers 13)" '-2.5'
	says 14 'is not a tensor'
	says 15 'No symbol "nothing"'
}

@test "twin-watch stops in the core that overwrites another's value" {
	debug '-w sleep -f stray -c 2 sum' 'twin-run sum_custom' 'twin-watch &core' 'twin-watch x.address_ + 0' \
		"twin-until $(line check)" twin-continue 'twin-watch off' twin-continue
	says 2 'is not in global memory'
	says 4 'AIC_0 changed' 'from 0 to 100'
	says 5 'AIV_1 changed' 'from 100 to -7' misbehave
	says 7 'The program exited with status 0.'
}

@test "wrong arguments and wrong states get a clear error, and end a batch run with a failure" {
	debug 'sum' twin-{next,step,continue,cores,why} 'twin-'{'core 0','until 1','print 1','all bt','watch 1','tensor x'} \
		twin-{run,only,attach,core,until,print,all,tensor,watch} 'twin-run sum_custom '{0,x,'1 2'} 'twin-attach x' \
		'twin-tensor x -1' 'twin-next 2' 'twin-attach 999999999' 'twin-run nothing' 'twin-only sum_custom AIV_9' \
		'twin-run sum_custom 2' 'twin-run sum_custom' 'twin-until 9999' 'twin-core 3'
	for number in {1..10}; do says "$number" 'No program is under the twin commands'; done
	says 11 'No core is selected'
	for number in {12..25}; do says "$number" 'Usage: twin-'; done
	says 26 'takes no arguments'
	says 27 'There is no process 999999999'
	says 28 'The program has no function nothing'
	says 29 'There is no core AIV_9: this launch has cores 0 to 2, from AIC_0 to AIV_1.'
	says 30 'The program ended before that launch of sum_custom'
	says 32 'line 9999'
	says 33 'There is no core 3'
	((status != 0))
}

@test "every command has a help text with its usage, and is in the manual" {
	local commands number=0
	mapfile -t commands < <(sed -n 's/^define \(twin-.*\)/\1/p' "$SCRIPT")
	assert_equal "${#commands[@]}" 18
	debug '' "${commands[@]/#/help }"
	for command in "${commands[@]}"; do
		says $((++number)) "Usage: $command"
		assert_contains "$(<"$TOP/docs/ascend-twin.md")" "| \`$command"
	done
}

@test "no Python is used, and no function of the program is called" {
	# gdb loads the functions that it writes in Python from its data folder, and a hook betrays the commands.
	run ! grep -Ei '^ *(py|python|pi|python-interactive|guile)( |$)|\$_(any_)?caller_|\$_(regex|streq|strlen|memeq|as_string)' "$SCRIPT"
	mkdir empty
	printf 'define hook-%s\necho USED PYTHON\\n\nend\n' python python-interactive >hooks.gdb
	printf '#!/bin/sh\nexec %q --data-directory=empty -x hooks.gdb "$@"\n' "$GDB" >crippled
	chmod +x crippled
	GDB=$PWD/crippled debug '-w sleep sum' 'python pass' 'set may-call-functions off' 'twin-run sum_custom' \
		twin-{next,step,cores,why} 'twin-'{'core 1','print 1','all bt','tensor x','watch y'} twin-continue \
		'twin-watch off' twin-continue
	assert_equal "$(grep -c 'USED PYTHON' <<<"$output")" 1
	says 1 'USED PYTHON'
	says 13 changed
	assert_lacks "$output" may-call-functions
	assert_same_output '-w sleep sum'
}
