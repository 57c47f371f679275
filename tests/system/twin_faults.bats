#!/usr/bin/env bats
# The twin commands on programs that hang or crash, and at a terminal.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # $ names gdb's variables; each test has its own; bats sets the rest
load twin_helpers

@test "a core that skips the barrier: the deadlock is explained, whichever way the others wait" {
	for style in spin sleep poll; do
		debug "-m aiv -b 3 -w $style -f skip -c 1 sum" 'twin-run sum_custom' twin-continue twin-why
		says 2 Deadlock "$(reply 3)"
		assert_equal "$(reply 3)" "Waiting:
  AIV_0, AIV_2: waiting on flag 14 at $(at barrier)
Not arrived:
  AIV_1: exited 0"
	done
}

@test "a deadlock of cubes and vectors names each one's flag, also from twin-next" {
	debug '-b 2 -w sleep -f skip -c 4 sum' 'twin-run sum_custom' "twin-until $(line barrier)" twin-next 'print mine'
	says 3 Deadlock 'AIC_0: waiting on flag 11' 'AIC_1: waiting on flag 12' \
		'AIV_0, AIV_1, AIV_3: waiting on flag 13' 'AIV_2: exited 0'
	says 4 '= 100'
}

@test "among many cores that do alike, the one that differs is noticed, and gdb's settings stay the user's" {
	debug '-b 5 -w sleep -f exit -c 10 sum' 'set sysroot /' 'twin-run sum_custom' "twin-until $(line check)" twin-next \
		twin-next 'twin-core 14' 'backtrace' 'show sysroot' 'set args -m aiv -b 4 -f crash -c 2 sum' 'twin-run sum_custom' \
		"twin-until $(line check)" twin-next 'set logging enabled on' twin-next 'show logging file'
	assert_equal "$(reply 2 | sed -n 1p)" '15 cores are held at sum_custom.'
	says 4 "14 cores (0-9,11-14): held at $(at barrier)" 'AIV_6: exited 255'
	says 5 Deadlock 'AIC_0, AIC_1, AIC_2, AIC_4: waiting on flag 11' 'AIC_3: waiting on flag 12' \
		'9 cores (1-2,4-5,7-8,11,13-14): waiting on flag 13'
	says 7 /libc.so.6 /libcpudebug.so
	says 8 '"/"'
	says 12 "AIV_2 crashed with SIGSEGV at $(at crash)" "AIV_0, AIV_1, AIV_3: held at $(at barrier)"
	assert_contains "$(<gdb.txt)" Deadlock
	assert_contains "$(<gdb.txt)" '"gdb.txt"'
}

@test "deadlocks in a software barrier, and in an unknown runtime, are explained" {
	debug '-m aiv -b 2 -f skip -c 0 soft' 'twin-run soft_custom' twin-continue
	says 2 Deadlock "AIV_1: waiting in a software barrier at $(at soft)" 'AIV_0: exited 0'
	program=$PWD/standin-renamed
	debug '-m aiv -b 2 -f skip -c 0 sum' 'twin-run sum_custom' twin-continue
	says 2 Deadlock "CORE_1: waiting on flag 14 at $(at barrier)" 'CORE_0: exited 0'
}

@test "a deadlock is explained when the program and its sources are in a folder with a space" {
	mkdir 'my kernels'
	cp libcpudebug.so "$TOP"/tests/twin/{standin.cpp,*.hpp} 'my kernels'
	program="$PWD/my kernels/standin"
	c++ -std=c++17 -g -o "$program" "$program.cpp" -L'my kernels' -lcpudebug -Wl,-rpath,'$ORIGIN'
	debug '-m aiv -b 2 -w sleep -f skip -c 1 sum' 'twin-run sum_custom' twin-step twin-continue
	says 2 'my kernels/standin.cpp'
	assert_equal "$(reply 2 | grep -c fork_index)" 1
	says 3 Deadlock "AIV_0: waiting on flag 14 at $(at barrier)"
}

@test "a wait is recognised in an aarch64 backtrace with signed return addresses" {
	cat >signed.gdb <<-'END'
		define signed
		echo @frames\n
		echo #0  0x0000fffff7d01234 in sem_trywait () from /lib/libc.so.6\n
		echo #1  0x0000fffff7f01234 [PAC] in wait_flag_dev(unsigned short) () from /lib/libcpudebug.so\n
		echo #2  0x0000aaaaaaaa1234 [PAC] in add_custom (...) at /src/add.cpp:7\n
		end
		_twin-install
		_twin-parse-stack signed
		printf "%s waits in frame %d\n", $_twin_kernel_frame, $_twin_wait
	END
	debug '' 'source signed.gdb'
	assert_equal "$(reply 1)" 'add_custom waits in frame 1'
}

@test "a core that loops for ever gives the prompt back, in that core" {
	debug '-m aiv -b 2 -f loop -c 1 sum' 'set $twin_patience = 0.3' 'twin-run sum_custom' twin-continue 'print core' \
		finish 'set $twin_patience = 10' 'twin-run sum_custom' "twin-until $(line check)" 'set $twin_patience = 0.3' twin-next
	says 3 'AIV_1 is still computing' 'AIV_0: waiting on flag 14' 'AIV_1: computing at' misbehave
	says 4 '= 1'
	says 5 'AIV_1 is still computing'
	says 10 'AIV_1 is still computing' "AIV_0: held at $(at barrier)"
	assert_lacks "$output" Deadlock
}

@test "a slow core is waited for, not called a deadlock" {
	debug '-m aiv -b 2 -w sleep -f slow -c 1 sum' 'twin-run sum_custom' twin-continue
	assert_lacks "$output" Deadlock
	says 2 'result 1 of sum: 402' 'The program exited with status 0.'
}

@test "gdb's own next over a slow call ends on the next line" {
	debug '-m aiv -f slow sum' 'twin-run sum_custom' "twin-until $(line check)" next
	says 3 @barrier
	assert_lacks "$(reply 3)" SIGURG
}

@test "a crash stops in that core at the faulting line, and the others' wait is then explained" {
	debug '-w sleep -f crash -c 2 sum' 'twin-run sum_custom' twin-continue 'print core' continue twin-continue
	says 2 "AIV_1 crashed with SIGSEGV at $(at crash)" '[AIV_1, core 2] #0  misbehave'
	says 3 '= 2'
	says 4 'AIV_1 has crashed and cannot go on'
	says 5 Deadlock "AIV_1: crashed SIGSEGV at $(at crash)"
}

@test "a failed assertion stops at the user's line, and the launch's end reports what the host ignores" {
	gdb_options=()
	debug '-m aic -b 2 -f abort -c 1 pipeline' 'twin-run pipeline_custom' twin-continue twin-continue
	says 2 'AIC_1 crashed with SIGABRT' @abort
	says 3 'failed cores' "AIC_1: crashed SIGABRT at $(at abort)" 'The program exited with status 0.'
	debug '-m aic -b 2 -f exit -c 1 pipeline' 'twin-run pipeline_custom' twin-continue
	says 2 'failed cores' 'AIC_1: exited 255'
}

@test "field case 27: when a core exits, the others go on and the selected core stays selected" {
	debug '-m aiv -b 3 -f exit -c 0 sum' 'twin-run sum_custom' 'twin-core 2' "twin-until $(line check)" twin-next \
		'print core' 'print $twin_live' twin-cores 'twin-core 0'
	says 4 'AIV_0: exited 255' "AIV_1, AIV_2: held at $(at barrier)" '[AIV_2, core 2]'
	says 5 '= 2'
	says 6 '= 2'
	says 7 '* 2 '
	says 8 'AIV_0 cannot be selected: it has ended.'
}

@test "field case 27: when the selected core exits under gdb's own continue, a live one is selected" {
	debug '-m aic -b 2 pipeline' 'twin-run pipeline_custom' continue twin-cores twin-continue
	says 2 'AIC_0 has ended' '[AIC_1, core 1]'
	assert_equal "$(columns 3 2 7)" 'AIC_0:exited AIC_1:held'
	assert_same_output '-m aic -b 2 pipeline'
}

# Vector 1 has ended, and the host and the other two cores sleep.
hangs() {
	[[ $(ps -o stat= --ppid "$1" | cut -c 1 | xargs) == 'S Z S' ]]
}

@test "twin-attach adopts a run that hangs, and quit ends it" {
	"$program" -m aiv -b 3 -w sleep -f skip -c 1 sum >/dev/null 3>&- &
	local host=$!
	wait_until hangs $host
	debug '' "twin-attach $(pgrep -o -P $host)" "twin-attach $host" twin-cores 'twin-print mine' twin-continue quit
	[[ $output != *'Operation not permitted'* ]] || skip "this system does not let gdb attach"
	says 1 'has no cores'
	says 2 'with 2 of its 3 cores' "AIV_0, AIV_2: waiting on flag 14 at $(at barrier)" 'AIV_1: ended'
	assert_equal "$(columns 3 1 2 7)" '0:AIV_0:waiting 1:AIV_1:ended 2:AIV_2:waiting'
	assert_equal "$(reply 4 | xargs)" 'AIV_0 100 AIV_1 <exited> AIV_2 102'
	says 5 Deadlock
	wait_until none_left
	run ! compgen -G "/tmp/tmpfile_*_$host"
}

@test "a hang among cores that run free gives the prompt back" {
	debug '-m aiv -b 3 -w sleep -f skip -c 1 sum sum' 'set $twin_patience = 0.3' 'twin-only sum_custom 2' twin-continue \
		'twin-run sum_custom 2' 'pipe info inferiors 1 | awk "/process/ { print \"twin-attach\", \$4 }" >adopt' 'source adopt'
	says 3 'AIV_2 has waited 0.3 s for cores that run free'
	says 4 'The host has waited 0.3 s for cores that run free'
	[[ $output != *'Operation not permitted'* ]] || skip "this system does not let gdb attach"
	says 6 Adopted
}

# assert_removed N: command N listed files of global memory, and they are gone.
assert_removed() {
	local file
	says "$1" /tmp/tmpfile_
	for file in $(reply "$1"); do
		[[ ! -e $file ]] || fail "$file is left"
	done
}

@test "no process or file is left after a restart, quit, the end of a batch run, or a killed gdb" {
	for ending in quit 'echo' 'shell kill -KILL $PPID'; do
		for start in 'twin-run sum_custom' 'twin-only sum_custom 1'; do
			STATUS='0|137' debug '-w sleep sum' "$start" 'printf "%s\n", $_twin_dir' \
				'eval "shell ls /tmp/tmpfile_*_%d", $_twin_host_pid' "$ending"
			says 1 held
			assert_equal "$(reply 3 | grep -c ^/tmp/tmpfile_)" 3
			wait_until none_left
			wait_until test ! -e "$(reply 2)"
			assert_removed 3
		done
	done
	debug '-w sleep sum' 'twin-run sum_custom' 'eval "shell ls /tmp/tmpfile_*_%d", $_twin_host_pid' 'twin-run sum_custom' \
		'eval "shell kill -0 %d && ls /tmp/tmpfile_*_%d", $_twin_host_pid, $_twin_host_pid'
	assert_removed 2
	assert_equal "$(reply 4 | grep -c ^/tmp/tmpfile_)" 3
}

screen_has() {
	[[ $(tmux -S tmux capture-pane -p -J -S - | grep -c -- "$1") =~ ^${2:-[1-9].*}$ ]]
}

is_looping() {
	ps -o times= -p "$(leftovers | paste -sd ,)" | grep -v '^ *0$' >/dev/null
}

@test "at a small terminal: no pager, Enter repeats, Ctrl-C stops once, and quit asks nothing" {
	command -v tmux >/dev/null || skip "needs tmux"
	tmux -S tmux -f /dev/null new-session -d -x 100 -y 5 \
		"$GDB" -q -nx "${gdb_options[@]}" -x "$SCRIPT" -ex 'set $twin_patience = 1000' \
		--args "$program" -b 2 -w sleep -f loop -c 3 sum 3>&-
	tmux -S tmux send-keys 'twin-run sum_custom' Enter twin-next Enter Enter twin-cores Enter
	wait_until screen_has "AIV_3 .* held  *$(at write)"
	tmux -S tmux send-keys next Enter Enter Enter
	wait_until screen_has 'AIC_0 waits for other cores'
	tmux -S tmux send-keys twin-continue Enter
	wait_until is_looping
	tmux -S tmux send-keys C-c
	# gdb itself takes a Ctrl-C that falls between two turns.
	wait_until screen_has 'Interrupted\|Quit'
	tmux -S tmux send-keys 'twin-core 3' Enter 'set var fault = Fault::none' Enter twin-continue Enter
	wait_until screen_has 'The program exited with status 0'
	screen_has 'Interrupted\|Quit' 1
	screen_has 'SUCCESS' 6
	screen_has 'for more' 0
	tmux -S tmux send-keys 'twin-run sum_custom' Enter 'set args -b 1 sum' Enter 'twin-run sum_custom' Enter
	wait_until screen_has '3 cores are held'
	tmux -S tmux send-keys quit Enter
	wait_until none_left
}
