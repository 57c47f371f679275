#!/usr/bin/env bash
# The twin commands on waits that poll memory, with 24 cores.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=twin.bash
source "$TOP/tests/bench/twin.bash"

for _ in 1 2 3; do
	session standin '-b 8 sum' 'twin-run sum_custom' "twin-until $(line barrier)" twin-next >>barrier.txt
	expect "24 cores (0-23): held at standin.cpp:$(line after)"
	session standin '-b 8 matmul' 'twin-run matmul_custom' "twin-until $(line register)" twin-next twin-next >>matmul.txt
	expect "held at habits.hpp:$(line before-iterate)"
	expect "8 cores (0,3,6,9,12,15,18,21): waiting at habits.hpp:$(line register)"
done
figure "twin-next over a barrier, 24 cores" "$(median barrier.txt 3)" s
target "twin-next over a Matmul registration, against a barrier" "$(calc "$(median matmul.txt 3) / $(median barrier.txt 3)")" times '<=' 3
target "the twin-next after it, against a barrier" "$(calc "$(median matmul.txt 4) / $(median barrier.txt 3)")" times '<=' 3

# deadlock WHAT 'ARGUMENTS' KERNEL WORDS
deadlock() {
	local seconds
	seconds=$(session standin "$2 $3" "twin-run $3_custom" twin-continue | cut -d ' ' -f 2)
	expect Deadlock
	expect "$4"
	target "a deadlock is named, 24 cores: $1" "$seconds" s '<=' 5
}
deadlock 'flags' '-b 8 -f skip -c 4' sum 'waiting on flag 12'
deadlock 'software barrier' '-m aiv -b 24 -f skip' soft 'waiting in a software barrier'
deadlock 'polls and the lock' '-m aiv -b 24 -f skip' polls 'waiting in IBWait'
deadlock 'Matmul server' '-b 8 -f exit -c 4' matmul 'waiting for Matmul requests'
