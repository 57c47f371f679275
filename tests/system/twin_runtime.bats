#!/usr/bin/env bats
# The twin commands on the habits of the vendor's runtime and of real kernels.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # $ names gdb's variables; each test has its own; bats sets the rest
load twin_helpers

# On a host with AMX, gdb 13 cannot call into the program, so none of this may need to.
FILE_OPTIONS=(-iex 'set may-call-functions off')

@test "a cube that serves Matmul requests waits while its vectors step, and its work is no deadlock" {
	debug '-w sleep matmul' 'twin-run matmul_custom' twin-next twin-next twin-why twin-step "twin-until $(at iterate)" \
		twin-next 'twin-print core' twin-continue
	says 3 "AIC_0: waiting at $(at register)" "AIV_0, AIV_1: held at $(at registered)" '[AIV_0, core 1]'
	says 4 "AIC_0: waiting for Matmul requests at $(at register)"
	says 5 "AIC_0: waiting at $(at register)" fork_index
	says 7 "AIC_0: waiting at $(at register)" "AIV_0, AIV_1: held at $(at iterated)"
	assert_lacks "$output" computing
	assert_lacks "$output" Deadlock
	assert_same_output '-w sleep matmul'
}

@test "a Matmul server whose vector has left without a word is a deadlock" {
	debug '-w sleep -f exit -c 2 matmul' 'twin-run matmul_custom' twin-continue
	says 2 Deadlock "AIC_0: waiting for Matmul requests at $(at register)" "AIV_0: waiting on flag 7 at $(at iterate)" \
		'AIV_1: exited 255'
}

@test "each wait that polls memory or takes a lock is named in a deadlock, and is stepped over when it ends" {
	debug '-m aiv -b 8 -w sleep -f skip polls' 'twin-run polls_custom' twin-continue 'set args -m aiv -b 8 -w sleep polls' \
		'twin-run polls_custom' "twin-until $(at polled)"
	assert_equal "$(reply 2 | sed '/^\[/,$d')" "Deadlock: every live core waits, and no wait ends.
Waiting:
  AIV_1: waiting for the lock of atomic copies or of printing at $(at atomic)
  AIV_2: waiting in IBWait at $(at poll)
  AIV_3: waiting in IBSet at $(at poll)
  AIV_4: waiting in a GroupBarrier at $(at poll)
  AIV_5: waiting in a cube group at $(at poll)
  AIV_6: waiting for room in the Matmul queue at $(at poll)
  AIV_7: waiting for the block before it at $(at poll)
Not arrived:
  AIV_0: exited 0"
	says 5 "8 cores (0-7): held at $(at polled)"
}

@test "a kernel's own block_idx and block_num do not rename the cores, which also go by their names in messages" {
	debug '-b 2 shadow' 'twin-run shadow_custom' "twin-until $(at shadow)" twin-cores 'twin-core [Block_1][AIV_0]' \
		'print block_idx' 'twin-core CORE_2'
	assert_lacks "$output" 'symbols are unknown'
	assert_equal "$(columns 3 2 3 4 9)" 'AIC_0:0:0:[Block_0][AIC_0] AIV_0:0:0:[Block_0][AIV_0] AIV_1:0:1:[Block_0][AIV_1] AIC_1:1:1:[Block_1][AIC_0] AIV_2:1:2:[Block_1][AIV_0] AIV_3:1:3:[Block_1][AIV_1]'
	says 4 '[AIV_2, core 4]'
	says 5 '= 32769'
	says 6 '[AIV_1, core 2]'
}

@test "twin-run passes a generated wrapper, and twin-step passes Ascend C's headers" {
	debug '-m aiv wrapped sum' 'twin-run wrapped_custom' twin-next 'twin-run sum_custom' "twin-until $(at write)" twin-step
	says 1 wrapped_custom_origin "$(at origin)"
	says 2 "held at $(at origin-second)"
	says 3 "$(at first)"
	says 5 "held at $(at check)"
}

@test "a failed check shows its reason through a pipe, the user's line, and the lengths and alignment of the call" {
	debug '-m aiv -b 2 -f abort -c 1 checked' 'twin-run checked_custom' twin-continue
	says 2 "[ERROR][Block_1][AIV_0] Failed to pass Abs calcount mode check.
AIV_1 crashed with SIGABRT at $(at checked).
Ascend C's messages call this core [Block_1][AIV_0].
It failed in AscendC::Abs.
  dst: float, 16 elements (64 bytes), at offset 128, aligned to 32 bytes
  src: float, 14 elements (56 bytes), at offset 8, 8 bytes past a multiple of 32
  count = 16"
}

@test "twin-queue lists a queue's buffers, and so does a failed AllocTensor under gdb's own next" {
	debug '-m aiv -f skip checked' 'twin-run checked_custom' "twin-until $(at allocate)" 'twin-queue queue' 'twin-queue in' \
		'twin-queue nothing' "twin-until $(at exhaust)" next
	assert_equal "$(reply 3)" '  buffer 0: 64 bytes at offset 0, held, from DeQue
  buffer 1: 64 bytes at offset 64, queued
  buffer 2: 64 bytes at offset 128, free'
	says 4 'in is not a TQue'
	says 5 'No symbol "nothing"'
	says 7 'the queue has no such buffer' 'It failed in AscendC::TQue::AllocTensor' \
		'buffer 2: 64 bytes at offset 128, held, from AllocTensor' 'No buffer is free'
}

@test "the checker's findings of this run are shown at the user's line, and those of an earlier run are not" {
	mkdir npuchk
	printf '[V] [ErrorLeak] from yesterday\n' >npuchk/old_0_0_vec_npuchk.log
	debug '-m aiv -b 2 checked' twin-findings 'twin-run checked_custom' twin-findings twin-continue twin-findings
	says 1 'ErrorLeak: a buffer that is never freed' 'npuchk/old_0_0_vec_npuchk.log:1: [V] [ErrorLeak] from yesterday'
	says 3 'has written no log of this run'
	for number in 4 5; do
		says $number "ErrorRead4 at $(at checked), 2 times: a read from an address that is not a multiple of 32" \
			'npuchk/kernel_0_0_vec_npuchk.log:2: [V] [ErrorRead4] on 0x'
		assert_equal "$(reply $number | grep -c Error)" 2
	done
}

@test "twin-tensor knows the narrow formats, a GlobalTensor's length, and where global memory ends" {
	debug '-m aiv formats' 'twin-run formats_custom' "twin-until $(at formats)" \
		'twin-tensor '{old_half,e4m3,e5m2,hif8,int4,four,'tail 99','x.address_+126'}
	assert_equal "$(numbers 3)" '1 -2.5'
	assert_equal "$(numbers 4)" '1 -448 0.00195312 256 nan'
	assert_equal "$(numbers 5)" '1 -57344 1.52588e-05 inf nan'
	assert_equal "$(numbers 6)" '1 -0.75 2.38419e-07 32768 -inf nan 40'
	assert_equal "$(numbers 7)" '7 -8 -1 1'
	says 8 '4 of 4 elements:'
	says 9 '3 of 3 elements (to the end of its allocation):'
	assert_equal "$(numbers 10)" '0 0'
}

# floats NUMBER...
floats() {
	perl -e 'print pack "f<*", @ARGV' -- "$@"
}

@test "twin-compare finds the first mismatch, the largest error and NaN, and twin-save writes what it reads" {
	floats 1 2.75 nan 101 5 0 >'my golden.bin'
	floats {0..127} >whole.bin
	floats 1 2.5 >short.bin
	perl -e 'print pack "q<*", 9007199254740992, -5' >wide.bin
	printf '\x93NUMPY\1\0' >array.npy
	printf abcde >odd.bin
	debug '-m aiv -b 2 golden' 'twin-run golden_custom' "twin-until $(at golden)" 'twin-core 1' \
		'twin-compare tile "my golden.bin"'{,' 0.5',' 1%'} 'print $twin_mismatches' 'twin-compare part whole.bin'{,' 0 first+1'} \
		'twin-compare tile short.bin' 'twin-compare wide wide.bin' 'twin-save part ~/part.bin' 'twin-compare part part.bin' \
		'twin-compare tile '{array.npy,odd.bin,none.bin,'short.bin -1','short.bin 0 2'} 'twin-save &floats[0] short.bin' \
		'twin-save tile no/such.bin' 'twin-all twin-'{'tensor part 1','tensor first','tensor nothing','compare part none.bin'}
	assert_equal "$(reply 4)" '3 of 6 float elements differ.
  First mismatch: [1] is 2.5, expected 2.75
  Largest error: 1; [3] is 100, expected 101
  NaN: 2 in the tensor, 1 in the file'
	says 5 '2 of 6 float elements differ (tolerance 0.5)' 'First mismatch: [3]'
	says 6 '2 of 6' 'First mismatch: [1]'
	says 7 '= 2'
	says 8 'elements 8 to 15 of the 128' 'All 8 float elements match.'
	says 9 'elements 9 to 16' '8 of 8 float elements differ.'
	says 10 "the last 4 of the tensor's 6 elements are not compared" 'All 2 float'
	says 11 '1 of 2 int64' 'Largest error: 1; [0] is 9007199254740993, expected 9007199254740992'
	cmp part.bin <(floats {8..15})
	says 13 'All 8 float elements match.'
	says 14 'tofile()'
	says 15 'not a whole number of float elements'
	says 16 'There is no file'
	says 17 'Usage: twin-compare'
	says 18 'FIRST must be below 2'
	says 19 'is unknown'
	cmp short.bin <(floats 1 2.5)
	says 20 'Cannot write no/such.bin'
	assert_equal "$(reply 21 | sed 's/ at 0x.*//' | xargs)" '[AIV_0, core 0] float [0] 0 [AIV_1, core 1] float [0] 8'
	assert_equal "$(reply 22 | sed 's/ a tensor.*//' | xargs)" '[AIV_0, core 0] first is not [AIV_1, core 1] first is not'
	assert_equal "$(reply 23 | grep -c 'No symbol "nothing"')" 2
	assert_equal "$(reply 24 | grep -c 'There is no file')" 2
}

@test "arguments, and names from the program, stay text" {
	local word commands=() words=('1|touch${IFS}made' '1 @twin@ touch made' '$(touch${IFS}made)' '`touch${IFS}made`;touch${IFS}made'
		'"+$_shell("touch${IFS}made")+"')
	for word in "${words[@]}"; do
		commands+=('twin-'{'tensor x','core','attach','run k','all echo','compare x f','save marked'}" $word")
	done
	debug '-m aiv formats' 'twin-run formats_custom' "twin-until $(at formats)" 'twin-tensor marked' \
		'twin-tensor (int*)((long)x.address_|4) 1' 'twin-watch (int*)((long)x.address_|4)' 'twin-until operator|' 'up' \
		"twin-core ${words[4]}" "${commands[@]}" 'twin-'{'watch x','until ','only formats_custom 0','run k'}"${words[0]}"
	assert_equal "$(numbers 3)" '1 2'
	assert_equal "$(numbers 4)" 0
	says 5 'Watching the int32'
	says 6 "held at $(at operator)"
	says 8 "There is no core ${words[4]}:"
	[[ ! -e made ]]
	cmp "${words[2]}" <(printf '\1\2')
}
