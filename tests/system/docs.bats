#!/usr/bin/env bats
# The README and docs/*.md: every example is taken from the Markdown and run on a virtual board, in its page's order.
#
# docs/examples.awk says how blocks are read. A command must end with status 0, or with the N of its "# exit status N".
# Output that a page shows must come, apart from its numbers. Runs are made shorter (docs/stand_in.sh). A page gets the
# demo firmware as demo.elf, fw.elf and firmware.elf, unless it has a stage_PAGE below; before_PAGE sees each command first,
# and after_PAGE has the last word.
# shellcheck disable=SC2016,SC2034,SC2154 # backquotes; what docs/manual.bash reads and sets
load helpers
load daemon
load docs/manual

# An example that needs any program but these, cyccnt's own, sudo, openocd, gdb, curl and go fails.
HARMLESS=(sh bash cat grep sleep tee head base64)
# They build, or change the host. Nor does an openocd that flashes run. The words after quickstart and
# configure are checked. The test prints a count of all that it passed over.
NEVER_RUN=(quickstart configure autoreconf make cmake dpkg-buildpackage apt install cp sudoedit systemctl
	systemd-sysusers udevadm usermod)
# Commands with these words need what the simulator lacks, so only the options of cyccnt's programs in them are checked.
OPTIONS_ONLY=(
	olimex st_nucleo  # other probes
	'-p openocd'      # an OpenOCD on a fixed port
	'--args ./add'    # a program built with Huawei's toolkit
)
NOT_CHECKED=(text cpp nginx powershell)
FOREIGN_OPTIONS=(--version --gc-sections --adapter --enable- --disable- --enable-)

BATS_TEST_TIMEOUT=500

stage_deadline() {
	board 16MHz "$FIRMWARE/servo.elf"
}

stage_call_trees() {
	board 16MHz "$FIRMWARE/callees.elf"
	cp "$FIRMWARE/shares.elf" .
}

before_call_trees() {
	[[ $1 != *shares.elf* ]] || sim 0 load "$FIRMWARE/shares.elf"
	[[ $1 != *tree.html* ]] || sim 0 load "$FIRMWARE/callees.elf"
}

stage_nucleo() {
	board 16MHz --probe stlink "$FIRMWARE/nucleo.elf"
	install -D nucleo.elf Release/motor.elf
}

stage_pico() {
	board 2MHz --chip rp2040 --packet-size 64 "$FIRMWARE/pico.elf"
	install -D pico.elf build/filter.elf
}

stage_watching() {
	board 16MHz "$FIRMWARE/variables.elf"
}

stage_budgets() {
	board 16MHz "$FIRMWARE/servo.elf"
	export GITHUB_STEP_SUMMARY=summary.md
}

# The first change is the slower one, and the second takes it back.
before_budgets() {
	[[ $1 == *'make flash' ]] || return 0
	if [[ -e change.json ]]; then cp servo.elf fw.elf; else cp "$FIRMWARE/servo-slow.elf" fw.elf; fi
	sim 0 load "$PWD/fw.elf"
}

stage_lab() {
	board 16MHz --serial E6614103F2 "$DEMO" --clock 2MHz --serial E6614103E7 "$DEMO" --probe jlink --serial 000801012345 "$DEMO"
	mkdir -p srv/firmware build
	cp demo.elf srv/firmware/motor.elf
	cp demo.elf srv/firmware/radio.elf
	cp demo.elf build/motor.elf
}

before_lab() {
	[[ $1 != *'enable --now cyccntd'* ]] || start cyccntd -c etc/cyccnt/cyccntd.conf
	[[ ! $url ]] || wait_until is_lab_settled
}

# A daemon that has died ends the wait too, and fails the next example.
is_lab_settled() {
	! kill -0 "${started[-1]}" 2>/dev/null || holds /api/v1/boards 'all(.boards[]; .state == "sampling" and .image)'
}

# The page's queries use only metrics that the daemon has.
after_lab() {
	get /metrics | cut -d '{' -f 1 >metrics.txt
	assert_empty "$(grep -o 'cyccnt_[a-z_]*' "$TOP/docs/lab.md" | not_in metrics.txt)"
}

stage_daemon() {
	board 2MHz "$DEMO"
	printf '[board bench]\nelf = demo.elf\nallow_halt = yes\n' | configure
	start cyccntd -c lab.conf
}

stage_methods() {
	board 2MHz --core m33 "$DEMO"
}

stage_profiling() {
	board 2MHz "$FIRMWARE/rtos.elf"
}

stage_top() {
	board 2MHz "$FIRMWARE/rtos.elf"
	cp "$DEMO" .
}

# Its last example is the demo's.
before_top() {
	[[ $1 != 'cyccnt top -e demo.elf'* ]] || sim 0 load "$DEMO"
}

stage_interrupts() {
	board 16MHz "$DEMO"
	# IRQ 28 enters, exits and returns.
	printf '\x0e\x2c\x10\xc0\xe7\x07\x0e\x2c\x20\xc0\x63\x0e\x00\x30\xc0\x09%.0s' {1..50} >swo.bin
}

# The demo never masks interrupts.
before_interrupts() {
	if [[ $1 == *--masked* ]]; then
		cp "$FIRMWARE/critical.elf" firmware.elf
	elif ! cmp -s "$DEMO" firmware.elf; then
		cp "$DEMO" firmware.elf
	else
		return 0
	fi
	sim 0 load "$PWD/firmware.elf"
}

stage_html_report() {
	board 2MHz "$DEMO"
	at_rack cyccnt measure -e demo.elf --clock 2MHz -n 3 crc32 -o run.cyc >/dev/null
	echo 'crc32:min<=1s' >budgets.txt
}

with_scripts() {
	board 2MHz "$DEMO"
	cyccnt setup >/dev/null
}

stage_openocd() { with_scripts; }
stage_gdb() { with_scripts; }
stage_ascend_cycles() { :; }

stage_simulator() {
	cp "$DEMO" .
	cp "$DEMO" a.elf
	cp "$DEMO" b.elf
}

stage_ascend_twin() {
	mkdir -p tests/twin
	cp "$BUILD"/tests/twin/{standin,libcpudebug.so} tests/twin/
	cp "$TOP/gdb-scripts/ascend-twin.gdb" .
}

@test "every link and anchor resolves, and the README leads to every page" {
	for page in "$TOP"/{README,CONTRIBUTING}.md "$TOP"/docs/*.md; do
		broken_links "$page"
	done >broken.txt
	assert_empty "$(cat broken.txt)"
	listed=$(links "$TOP/README.md")
	for page in "$TOP"/docs/*.md; do
		assert_contains "$listed" "docs/${page##*/}"
	done
}

@test "every command and option that the text quotes exists" {
	gather_help
	for page in "$TOP"/README.md "$TOP"/docs/*.md; do
		unknown_words "$page"
	done >unknown.txt
	assert_empty "$(cat unknown.txt)"
	echo 'Try `cyccnt mesure`, `--mask-irqs` or `cyccnt sample --reset`.' >stale.md
	assert_equal "$(unknown_words stale.md | wc -l)" 3
}

@test "the examples of every page work" {
	# The slowest first.
	run_pages "$TOP"/docs/{ascend-twin,gdb,budgets,deadline,lab}.md "$TOP"/README.md "$TOP"/docs/*.md
	echo "# not run: $(cut -d ' ' -f 1 ./*/not-run.txt | sort | uniq -c | xargs)" >&3
}

@test "the demo runs the commands that the README shows" {
	assert_equal "$(grep -o 'cyccnt [a-z]* -e demo.elf.*' "$TOP/demo/cyccnt-demo.sh")" "$(sed -n 's/^\$ //p' "$TOP/README.md")"
}

@test "a stale page is caught" {
	stage_stale() { :; }
	# stale CAUSE LINE...
	stale() {
		rm -rf "$BATS_TEST_TMPDIR/stale"
		printf '%s\n' "${@:2}" '```' >"$BATS_TEST_TMPDIR/stale.md"
		run -1 run_page "$BATS_TEST_TMPDIR/stale.md"
		assert_contains "$output" "$1"
	}
	stale "stale.md:2: exit status 2" '```sh' 'cyccnt report --no-such-option'
	stale "exit status 0, not 1" '```sh' 'cyccnt --version # exit status 1'
	stale "exit status 2" '```sh' 'cyccnt sample -p openocd --limit none'
	stale "uname: not found" '```sh' 'sudo uname'
	stale "would reach" '```sh' 'curl http://127.0.0.1:1/'
	stale "nothing like: cyccount" '```console' '$ cyccnt --version' 'cyccount 1.0'
	printf '# A `b`, c?\n[1](#a-b-c) [2](#a-b) [3](gone.md)\n' >links.md
	assert_equal "$(broken_links ./links.md)" $'links.md: #a-b\nlinks.md: gone.md'
}
