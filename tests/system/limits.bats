#!/usr/bin/env bats
# Input past each limit of docs/limits.md is refused in little memory and processor time.
# shellcheck disable=SC2154 # set by run and by the helpers
load helpers
load daemon

PROCESSOR_SECONDS=20

# cap MIB: for what this shell starts from now on. The sanitizer reserves terabytes, so it has a cap of its own.
cap() {
	ulimit -t $PROCESSOR_SECONDS
	if grep -q __asan_init "$BUILD/cyccnt"; then
		ASAN_OPTIONS+=:hard_rss_limit_mb=$1:max_allocation_size_mb=$1:quarantine_size_mb=4
	else
		ulimit -d $(($1 * 1024))
	fi
}

capped() (
	cap "$1"
	exec "${@:2}"
)

# refuses PART COMMAND...: with status 2, within $MIB of memory.
refuses() {
	run -2 capped "${MIB:-128}" "${@:2}"
	assert_contains "$output" "$1"
}

# repeat COUNT TEXT
repeat() {
	head -n "$1" <(yes "$2") | tr -d '\n'
}

# poke FILE OFFSET SIZE VALUE
poke() {
	local i
	for ((i = 0; i < $3; i++)); do
		printf %b "\\x$(printf %02x $(($4 >> 8 * i & 255)))"
	done | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# header_of ELF SECTION: the offset of its entry in the section table.
header_of() {
	echo $(($(od -An -tu4 -j32 -N4 "$1") + 40 * $(arm-none-eabi-readelf -SW "$1" | sed -n "s/^ *\[ *\([0-9]*\)\] $2 .*/\1/p")))
}

@test "limits: names, counts and budgets" {
	refuses "at most 4096 bytes" cyccnt measure -e "$CASES" "$(repeat 4097 a)"
	refuses "at most 32 names" cyccnt measure -e "$CASES" leaf{1..33}
	refuses "outside 1 to 100000000" cyccnt measure -n 100000001 0x100
	refuses "not a duration" cyccnt sample -t 50000d
	refuses "8 times at most" cyccnt sample -f{1..9}.cfg
	refuses "limit of 1 MiB" cyccnt sample --budget-file /dev/zero
	echo "leaf:max<=1$(repeat 250000 ,000)" >budgets.txt
	refuses "limit of 8192 bytes" cyccnt sample --budget-file budgets.txt
}

@test "limits: an image" {
	cp "$CASES" large.elf
	truncate -s 512M large.elf
	refuses "limit of 512 MiB" cyccnt measure -e large.elf leaf
	refuses "a device, not a file" cyccnt measure -e /dev/zero leaf
	refuses "a pipe, not a file" cyccnt measure -e <(yes) leaf

	cp "$CASES" segments.elf
	poke segments.elf 44 2 1025
	refuses "limit of 1024 segments" cyccnt measure -e segments.elf leaf
	cp "$CASES" sections.elf
	poke sections.elf 48 2 0
	refuses "65279 sections" cyccnt measure -e sections.elf leaf

	arm-none-eabi-objcopy --compress-debug-sections=zlib-gabi "$CASES" packed.elf
	poke packed.elf $(($(od -An -tu4 -j$(($(header_of packed.elf .debug_info) + 16)) -N4 packed.elf) + 4)) 4 $((1 << 30))
	refuses "limit of 1024 MiB" cyccnt measure -e packed.elf leaf
	printf 'ZLIB\0\0\0\1\0\0\0\0....' >section.bin
	arm-none-eabi-objcopy --add-section .zdebug_macro=section.bin "$CASES" packed.elf
	refuses "limit of 1024 MiB" cyccnt measure -e packed.elf leaf
}

@test "limits: the names in an image" {
	local name=_Z1f1a1bIS_S_E table digit
	# Every byte of both tables is 1, so a million symbols share one long name.
	cp "$CASES" symbols.elf
	for table in .symtab .strtab; do
		poke symbols.elf $(($(header_of "$CASES" $table) + 16)) 8 $((1 << 20 | 17 << 20 << 32))
	done
	truncate -s 1M symbols.elf
	{ head -c $(((17 << 20) - 1)) /dev/zero | tr '\0' '\1' && printf '\0'; } >>symbols.elf
	refuses "limit of 256 MiB" cyccnt measure -e symbols.elf leaf

	# Each argument holds the one before twice.
	for digit in {1..9} {A..Z}; do
		name+=S0_IS${digit}_S${digit}_E
	done
	arm-none-eabi-objcopy --redefine-sym "leaf=$name" "$CASES" mangled.elf
	refuses "is inside f," cyccnt measure -e mangled.elf $(($(arm-none-eabi-nm "$CASES" | awk '$3 == "leaf" { print "0x" $1 }') + 4))
}

# spoil SQL: of a copy of good.cyc, in bad.cyc.
spoil() {
	cp good.cyc bad.cyc
	sqlite3 bad.cyc "$1"
}

@test "limits: recordings and JSON results" {
	printf 'timing|f\ncall|9\n' | "$BUILD/tests/recordings/fake-run" good.cyc "$CASES"
	spoil 'UPDATE images SET size = 1000000000, data = zeroblob(1000000)'
	refuses "limit of 512 MiB" cyccnt report bad.cyc
	spoil 'ALTER TABLE slices RENAME data TO old; ALTER TABLE slices ADD data AS (hex(zeroblob(400000000)))'
	refuses "too big" cyccnt report bad.cyc
	refuses "not a plain file" cyccnt report /dev/zero

	seq -f 'timing|f%g' 4097 | "$BUILD/tests/recordings/fake-run" many.cyc
	refuses "limit of 4096 timings" cyccnt report many.cyc
	# A record of 256 frames, each below the one before; gzip's trailer begins with the CRC-32.
	LC_ALL=C awk 'BEGIN { printf "\020\200\002"; for (i = 0; i < 256; i++) printf "%c%c\002\001", 128 + i % 128, int(i / 128) }' >slice.bin
	gzip -c slice.bin | tail -c 8 | head -c -4 >sum.bin
	cat sum.bin >>slice.bin
	spoil "UPDATE slices SET data = readfile('slice.bin')"
	refuses "limit of 255 frames" cyccnt report bad.cyc

	truncate -s 513M large.json
	refuses "limit of 512 MiB" cyccnt diff good.cyc large.json
	{ printf '{"schema": 1, "timings": [' && repeat 50000 "$(repeat 100 '[],')"; } >wide.json
	refuses "limit of 10,000,000 values" cyccnt diff good.cyc wide.json
}

@test "limits: Ascend readings and SWO captures" {
	truncate -s 257M large.csv
	refuses "limit of 256 MiB" cyccnt ascend large.csv
	MIB=600 refuses "limit of 256 MiB" cyccnt ascend - < <(yes 0,kernel,1,2)
	MIB=400 refuses "more than 1000000 readings" cyccnt ascend - < <(yes 0,kernel,1,2 | head -n 1000001)
	refuses "more than 1000 different labels" cyccnt ascend - < <(seq -f 0,kernel%g,1,2 1001)
	refuses "not ITM trace" cyccnt decode /dev/zero
	refuses "text, not trace bytes" cyccnt decode - < <(yes 0,kernel,1,2)
}

@test "limits: the daemon's configuration and tokens" {
	refuses "limit of 1 MiB" cyccntd --check -c /dev/zero
	seq -f '[board b%g]' 65 >boards.conf
	refuses "at most 64 boards" cyccntd --check -c boards.conf
	refuses "at most 32 functions" cyccntd --check --measure=f{1..33}
	refuses "limit of 8 KiB" cyccntd --check --token-file /dev/zero
	repeat 513 a >token
	refuses "16 to 512" cyccntd --check --token-file token
}

@test "limits: requests to a daemon" {
	local board=/api/v1/boards/default
	rack "$DEMO"
	start bash -c "$(declare -f cap); PROCESSOR_SECONDS=120; cap 400; exec \"\$@\"" - \
		cyccntd --listen 127.0.0.1:0 --data-dir data --rate 0
	truncate -s 100G huge
	assert_equal "$(code $board/elf -T huge) $(code $board/jobs -X POST -T huge)" "413 413"
	assert_equal "$(code $board/jobs -X POST -T - </dev/zero)" 411
	{ printf '{"what": [' && repeat 50000 "$(repeat 100 '[],')" && echo '[]]}'; } >wide.json
	assert_equal "$(code $board/jobs -X POST -T wide.json)" 400
	assert_contains "$(<body.txt)" "limit of 1,000 values"
	assert_equal "$(code /healthz -H "Cookie: $(repeat 40000 a)")" 431
	refuses "limit of 8 KiB" cyccnt boards --remote "$url" --token-file /dev/zero
	refuses "a device, not a file" cyccnt lend --remote "$url" -e /dev/zero -- true
	cp "$DEMO" padded.elf
	truncate -s 65M padded.elf
	MIB=200 refuses "limit of 64 MiB" cyccnt lend --remote "$url" -e padded.elf -- true
	assert_equal "$(get /healthz)" ok
	stop
}

@test "limits: an answer that never ends" {
	printf 'HTTP/1.1 200 OK\r\n\r\n' >head.txt
	background socat -d -d -b 65536 TCP-LISTEN:0,bind=127.0.0.1 'EXEC:cat head.txt /dev/zero,nofork' 2>mock.log
	wait_until grep -q 'listening on .*:[0-9]' mock.log
	run -3 capped 1100 cyccnt boards --remote "$(grep -o -m 1 '127\.0\.0\.1:[0-9]*' mock.log)"
	assert_contains "$output" "limit of 512 MiB"
}
