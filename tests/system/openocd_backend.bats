#!/usr/bin/env bats
# The OpenOCD back end, with real OpenOCD and gdb. Each test starts its own OpenOCD, on ports that the system picks.
# shellcheck disable=SC2016,SC2154 # jq's, Tcl's, gdb's and the inner shell's variables; those that run sets
load helpers
load sim

export CASES=$FIRMWARE/cases.elf
PRIVATE=(-f interface/cmsis-dap.cfg -f target/stm32f4x.cfg)

# with_server SCRIPT [SIM_OPTION...]: runs the shell code beside an OpenOCD, whose process is $server, and which
# $probe selects. There, `tcl COMMAND` asks it, `measure ARGUMENT...` joins it, and `sim VERB...` controls the board.
with_server() {
	cat >steps.sh <<-'END'
		: >openocd.log
		openocd ${LOG:-} -c 'tcl_port 0; gdb_port 0; telnet_port 0' -f interface/cmsis-dap.cfg \
			-f "target/stm32f4x.cfg" >>openocd.log 2>&1 &
		server=$!
		trap 'kill -KILL $server 2>/dev/null' EXIT
		port() { sed -n "s/.*Listening on port \([0-9]*\) for $1 .*/\1/p" openocd.log | sed -n 1p; }
		until [[ -n $(port gdb) ]]; do kill -0 $server || exit 125; sleep 0.02; done
		export probe=openocd:127.0.0.1:$(port tcl)
		sim() { cyccnt-sim --control "$*"; }
		measure=(cyccnt measure -p "$probe" -e "$CASES" --clock 4MHz --format json)
		measure() { "${measure[@]}" "$@"; }
		tcl() {
			exec 5<>"/dev/tcp/127.0.0.1/$(port tcl)"
			printf '%s\x1a' "$1" >&5
			read -r -d $'\x1a' answer <&5
			exec 5>&-
			printf '%s\n' "$answer"
		}
		eval "$1"
	END
	on_board --clock 4MHz "${@:2}" "${ELF:-$CASES}" -- bash steps.sh "$1"
}

# OpenOCD itself keeps halting debug and the FPB on.
assert_given_back() {
	assert_truth '.debugger | .memory_writes == 0 and .cyccnt_writes == 0 and .counter_disables == 0'
	assert_truth '.faults == 0 and (.state | (.halted or .masked | not) and .breakpoints == 0 and .watchpoints == 0
		and .demcr % 2 == 0)'
}

# pid.cfg: makes a private OpenOCD say which process it is.
write_pid_config() {
	echo 'set file [open openocd.pid w]; puts $file [pid]; close $file' >pid.cfg
}

is_gone() {
	[[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

@test "a running OpenOCD is joined, with commands that high-level adapters have too, and left as it was" {
	LOG=-d3 with_server 'start=$(wc -l <openocd.log); measure -n 5 recurse && cyccnt sample -p $probe --rate 500 -t 50ms >&2 &&
		tail -n +$start openocd.log >ours.log && tcl poll >poll.txt && tcl "concat [info globals _cyc*] [info procs _cyc*]" >left.txt'
	assert_exact recurse 5
	assert_given_back
	assert_contains "$(cat poll.txt)" "polling: on"
	assert_empty "$(cat left.txt)"
	assert_equal "$(sed -n 's/.*script_debug(): command - \(stm32f4x.cpu \)\?\([a-z_]*\).*/\2/p' ours.log | sort -u | xargs)" \
		"cget curstate debug_level expr poll read_memory target targets tcl_trace was_examined write_memory"
}

@test "polling that was off stays off, and OpenOCD's log is not flooded" {
	with_server 'tcl "poll off" >&2; cyccnt sample -p $probe -t 200ms --format json && tcl poll >poll.txt'
	assert_contains "$(cat poll.txt)" "polling: off"
	assert_json result.json '.samples > 0'
	assert_lacks "$(cat openocd.log)" "0x80"
	assert_lacks "$(cat openocd.log)" "rofiling"
}

# bats test_tags=realtime
@test "sampling goes in blocks, with true shares for code in flash and in RAM, and counts a reset" {
	on_board --clock 2MHz --latency 20us "$CASES" -- "${DURING[@]}" \
		'sim wait pcsr_reads 8000; sim reset; sim wait pcsr_reads 30000; kill -INT $pid' \
		cyccnt sample "${PRIVATE[@]}" --speed 4MHz -e "$CASES" --format json
	assert_true_profile 4
	assert_truth '.debugger | .halts == 0 and .packets < .pcsr_reads / 5'
	assert_json result.json '.samples > 15000 and .resets == 1'
}

# bats test_tags=realtime
@test "an OpenOCD that cannot see cyccnt's files samples in blocks too, and leaves no file" {
	echo 'rename file real_file; proc file {verb args} { if {$verb eq {readlink}} {error}; real_file $verb {*}$args }' >far.cfg
	mkdir temporary
	TMPDIR=$PWD/temporary on_board --clock 2MHz --latency 20us "$FIRMWARE/sleepy.elf" -- "${DURING[@]}" \
		'sim wait pcsr_reads 10000; kill -INT $pid' \
		cyccnt sample "${PRIVATE[@]}" -f far.cfg --speed 4MHz -e "$FIRMWARE/sleepy.elf" --format json
	assert_true_profile 5
	assert_truth '.debugger | .halts == 0 and .packets < .pcsr_reads / 5'
	assert_empty "$(ls temporary)"
}

@test "sampling in blocks never moves a core that the firmware's BKPT has halted, and stands back for a watchpoint" {
	elf=$FIRMWARE/habits-bkpt.elf
	ELF=$elf with_server 'tcl resume >&2; cyccnt sample -p $probe --format json & pid=$!
		until [[ $(sim truth | jq .boards[0].state.halted) == true ]]; do sleep 0.05; done
		sim wait packets +60; kill -INT $pid; wait $pid && tcl "concat [bp] [info procs _cyc*]" >left.txt' \
		--latency 20us --clock 200kHz --start-halted
	assert_truth '.state | .halted and .breakpoints == 0'
	assert_contains "$(arm-none-eabi-objdump -d "$elf" | grep "^ *$(printf %x "$(jq .boards[0].state.pc truth.json)"):")" bkpt
	assert_empty "$(cat left.txt)"

	with_server 'tcl "halt; wp 0x2004ff00 4; resume" >&2; cyccnt sample -p $probe -t 100ms --format json' --latency 20us
	assert_truth '$result.samples > 0 and (.debugger | .packets > .pcsr_reads)'
}

@test "a stopped gdb sees the core's true registers afterwards, and goes on working" {
	cat >session.gdb <<-'END'
		hbreak leaf
		continue
		shell cyccnt measure -p $probe -e "$CASES" --clock 4MHz --format json -n 5 leaf >measured.json
		shell cyccnt-sim --control truth >between.json
		maintenance flush register-cache
		printf "pc %u\n", $pc
		delete
		hbreak recurse
		continue
		info symbol $pc
		delete
		stepi
		detach
	END
	with_server 'gdb-multiarch -batch -nx "$CASES" -ex "target extended-remote 127.0.0.1:$(port gdb)" -x session.gdb'
	assert_json between.json '.boards[0].state.halted'
	assert_contains "$output" "pc $(jq '.boards[0].state.pc' between.json)"
	assert_contains "$output" "in section .text"
	assert_contains "$output" "Breakpoint 2, recurse"
	# The call at whose entry gdb had stopped is the first.
	mv measured.json result.json
	assert_exact leaf 5 1
	assert_json truth.json '.boards[0] | .faults == 0 and .calls[0].cycles == $result[0].timings[0].calls[0].cycles' \
		--slurpfile result result.json
}

@test "a gdb that waits in continue hears nothing of the halts, and still gets its own breakpoint" {
	printf '%s\n' 'hbreak never_called' continue 'info symbol $pc' >session.gdb
	with_server 'gdb-multiarch -batch -nx "$CASES" -ex "target extended-remote 127.0.0.1:$(port gdb)" -x session.gdb >gdb.txt 2>&1 &
		gdb=$!
		until [[ $(sim truth | jq ".boards[0].state | .breakpoints == 1 and (.halted | not)") == true ]]; do sleep 0.02; done
		measure -n 10 leaf && tcl "mww '"$(address_of "$CASES" call_never_called)"' 1" >&2 && wait $gdb'
	assert_exact leaf 10 1
	assert_contains "$(cat gdb.txt)" "Breakpoint 1, never_called"
	assert_lacks "$(cat gdb.txt)" "SIG"
}

@test "a register that only OpenOCD's cache holds reaches the core before it runs" {
	STATUS=4 with_server 'tcl "halt; reg pc '"$(address_of "$CASES" Reset_Handler)"'; reg sp [read_memory 0x08000000 32 1]" >&2
		"${measure[@]}" --timeout 0 main & pid=$!; sim wait calls_entered 1; kill $pid; wait $pid'
	# Only a core that started over enters main again.
	assert_truth '.calls_entered == 1 and .resets == 0 and .faults == 0'
}

@test "after kill -9 the next command restores the core and OpenOCD's polling; a second cyccnt disturbs neither" {
	with_server '"${measure[@]}" -n 100000 leaf & pid=$!
		sim wait halts 9; cyccnt info -p $probe 2>second.txt; tcl "dict get \$_cyccnt users" >users.txt
		kill -KILL $pid; wait $pid; cyccnt info -p $probe && tcl poll >poll.txt'
	assert_contains "$(cat second.txt)" "another cyccnt is using openocd:127.0.0.1:"
	assert_contains "$(cat users.txt)" "stm32f4x.cpu"
	assert_contains "$stderr" "a killed run"
	assert_contains "$(cat poll.txt)" "polling: on"
	assert_given_back
}

@test "an OpenOCD that dies or hangs ends the run with what it has" {
	for row in "KILL has closed the connection" "STOP does not answer"; do
		STATUS=3 with_server '"${measure[@]}" -n 100000 leaf & pid=$!; sim wait calls_returned 40; kill -'"${row%% *}"' $server; wait $pid' \
			--latency 50us
		assert_contains "$stderr" "${row#* }"
		assert_json result.json '.timings[0].count > 0'
	done
}

@test "the telnet port, a closed port and options that OpenOCD decides are refused with the cause" {
	with_server 'cyccnt info -p openocd:127.0.0.1:$(port telnet); echo $?; cyccnt info -p $probe --ap 1; echo $?
		cyccnt info -p $probe --speed 1MHz; echo $?; cyccnt info -p $probe --core 1; echo $?
		kill $server; wait $server; cyccnt info -p $probe; echo $?'
	assert_equal "$(xargs <<<"$output")" "3 2 2 3 3"
	for cause in "not telnet's 4444" "with --core" "'adapter speed'" "last Cortex-M target is --core 0" "-f BOARD.cfg"; do
		assert_contains "$stderr" "$cause"
	done
}

@test "--core picks among OpenOCD's targets" {
	elf=$FIRMWARE/cases-v6m.elf
	on_board --clock 4MHz --chip rp2040 --firmware-core 1 "$elf" -- "${DURING[@]}" 'sim wait pcsr_reads 600; kill -INT $pid' \
		cyccnt sample -f interface/cmsis-dap.cfg -f target/rp2040.cfg --speed 4MHz --core 1 -e "$elf" --format json
	assert_true_profile 12
}

@test "a private OpenOCD opens no port, whatever its files say or print, and outlives Ctrl-C until the target is restored" {
	write_pid_config
	echo 'tcl_port 0; gdb_port 0; telnet_port 0; stm32f4x.cpu configure -gdb-port 0; puts hello; flush stdout
		log_output elsewhere.log; init' >late.cfg
	STATUS=4 on_board --clock 4MHz "$CASES" -- "${DURING[@]}" 'sim wait calls_returned 3; ss -Hanp | grep "pid=$(cat openocd.pid)," >sockets.txt; kill -INT -$pid' \
		cyccnt measure -f pid.cfg "${PRIVATE[@]}" -f late.cfg -e "$CASES" --clock 4MHz --format json --mask-irq -n 100000 leaf
	assert_exact leaf "$(jq '.timings[0].count' result.json)" 1
	assert_given_back
	assert_contains "$(cat sockets.txt)" u_str
	assert_empty "$(awk '$1 ~ /^(tcp|udp)/ || $2 == "LISTEN"' sockets.txt)"
	is_gone "$(cat openocd.pid)"
}

@test "a private OpenOCD dies with a killed cyccnt, and the next run lets the core go" {
	write_pid_config
	on_board --clock 4MHz "$CASES" -- "${DURING[@]}" 'sim wait halts 11; kill -KILL $pid; wait $pid
		while [[ $(ps -o stat= -p "$(cat openocd.pid)") == [^Z]* ]]; do sleep 0.02; done
		sim truth >left.json; exec cyccnt info -f ./pid.cfg '"${PRIVATE[*]}" \
		cyccnt measure -f pid.cfg "${PRIVATE[@]}" -e "$CASES" --clock 4MHz -n 100000 leaf
	assert_json left.json '.boards[0].state | .halted or .breakpoints > 0'
	assert_contains "$stderr" "a killed run"
	assert_given_back
}

@test "a file's name is never Tcl or shell code" {
	name='my board} ; exec touch run; {[exec touch run] $(touch run) "ü.cfg'
	printf 'source [find %s]\r\n' interface/cmsis-dap.cfg target/stm32f4x.cfg >"$name"
	on_board --clock 4MHz "$CASES" -- cyccnt info -f "$name"
	assert_contains "$output" "Cortex-M4"
	[[ ! -e run ]]
}

@test "a private OpenOCD that fails is quoted" {
	STATUS=3 on_board --clock 4MHz "$CASES" -- cyccnt info -f missing.cfg
	assert_contains "$stderr" "Can't find missing.cfg"
	STATUS=3 on_board --no-power "$CASES" -- cyccnt info "${PRIVATE[@]}"
	assert_contains "$stderr" "openocd: Error: Error connecting DP"
	STATUS=3 on_board --clock 4MHz "$CASES" -- env PATH="$BUILD" cyccnt info "${PRIVATE[@]}"
	assert_contains "$stderr" "no openocd on the PATH"
	STATUS=2 on_board --clock 4MHz "$CASES" -- cyccnt info "${PRIVATE[@]}" -p cmsis-dap
	assert_contains "$stderr" "leave out --probe"
}

@test "SWO comes through OpenOCD's TPIU, which is put back as it was, also after kill -9" {
	ELF=$DEMO with_server 'trace=(cyccnt measure -p $probe -e "$DEMO" --clock 16MHz --swo 2M --method trace --format json)
		"${trace[@]}" -n 100000 pid_step & pid=$!
		sim wait trace_packets 100; kill -KILL $pid; wait $pid; cyccnt info -p $probe >&2
		"${trace[@]}" -n 10 pid_step && tcl "stm32f4x.tpiu configure -formatter 0; stm32f4x.tpiu cget -protocol" >tpiu.txt' \
		--core m33 --clock 16MHz --watch pid_step
	assert_calls pid_step 10 "$(jq -c '.boards[0].calls' truth.json)" 100000 \
		'$call.low == $true.last_instruction and $true.cycles <= $call.high'
	assert_truth '.debugger.halts == 0'
	assert_equal "$(cat tpiu.txt)" sync
}

@test "a running OpenOCD goes on serving semihosting while calls are timed, and while samples are taken" {
	CASES=$FIRMWARE/needs-talks.elf
	with_server 'tcl "reset halt; arm semihosting enable; resume" >&2; set -m
		said() { grep -c "still here" openocd.log; }
		measure -n 4 plain talks && said >timed.txt && sim wait calls_returned +1 &&
		{ cyccnt sample -p $probe --rate 500 -t 60s >&2 & } && sim wait pcsr_reads +1 && sim wait calls_returned +5 && kill -INT $! && { wait $!; (($? == 4)); }' \
		--watch talks
	assert_exact plain 4
	assert_json result.json '.timings[1] | .count == 4 and .exact'
	assert_json timed.txt '. >= 4'
	assert_truth '.faults == 0'
}
