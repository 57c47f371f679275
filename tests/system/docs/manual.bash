# Runs and checks one page of the manual. Load it after helpers and daemon; docs.bats has the tables that it reads.
# shellcheck disable=SC2016,SC2154 # backquotes in patterns; what daemon.bash and docs.bats set

# Numbers, units and bars change from run to run; the words and their order do not.
shape() {
	sed -E 's/0x[0-9a-f]+|\([0-9a-f]{8}\)/N/g; s/[0-9]([0-9,.]*[0-9])?/N/g; s/N (ns|us|ms|s|Hz|kHz|MHz|GHz)\b/N U/g
		s/ \(N% of the run\)//; s/ \((given|SystemCoreClock|measured to N%)\)//; s/ [#+]+( |$)/ /g'
}

# assert_shown SHOWN ACTUAL FILTER: each line that a page shows is in the output, wherever that breaks its lines.
assert_shown() {
	local line text
	text=" $("$3" <"$2" | tr -s ' \t\n' ' ') "
	while read -r line; do
		[[ ! $line || $text == *" $line "* ]] || fail "$where: the output has nothing like: $line" "$(cat "$2")" || return
	done < <("$3" <"$1" | tr -s ' \t' ' ')
}

# The stage has its own stand for each place that the manual names.
relocate() {
	sed -E "s,(/usr(/local)?/share/cyccnt|/etc|/srv)/,${PWD// /\\\\ }&,g; s,build/release/cyccnt,cyccnt,g
		s,^listen = 127.0.0.1:9763,listen = 127.0.0.1:0,; s,(https://lab.example.com|http://127.0.0.1:9763),${url:-&},g"
}

make_path() {
	local name
	mkdir bin
	for name in cyccnt cyccntd cyccnt-sim sudo openocd gdb gdb-multiarch curl go "${NEVER_RUN[@]}"; do
		ln -s "$TOP/tests/system/docs/stand_in.sh" "bin/$name"
	done
	for name in "${HARMLESS[@]}"; do
		ln -s "$(type -P "$name")" bin/
	done
	ln -s bin/quickstart bin/configure .
}

is_options_only() {
	local pattern
	for pattern in "${OPTIONS_ONLY[@]}"; do
		[[ $1 != *"$pattern"* ]] || return 0
	done
	return 1
}

# try_command EXAMPLE TIME: the files EXAMPLE.sh, and if there are any, EXAMPLE.input and EXAMPLE.shown.
try_command() {
	local command expected=0 status=0 only='' shown='' input=/dev/null board=("${board_env[@]}") filter=shape
	command=$(relocate <"$1.sh")
	[[ ! $command =~ \#.*exit\ status\ ([0-9]+) ]] || expected=${BASH_REMATCH[1]}
	[[ ! -e $1.shown ]] || shown=yes
	[[ ! -e $1.input ]] || input=$1.input
	[[ $command != 'cyccnt-sim '* || $command == 'cyccnt-sim --control'* ]] || board=()
	[[ $command != 'cyccnt ascend '* ]] || filter='cat'
	! is_options_only "$command" || only=yes
	! declare -F "before_$stage" >/dev/null || "before_$stage" "$command" || return

	timeout 120 env "${board[@]}" PATH="$PWD/bin" DOCS_REAL_PATH="$PATH" DOCS_URL="${url:-}" DOCS_CLOCK="$clock" \
		DOCS_TIME="$2" DOCS_SHOWN="$shown" DOCS_INPUT="$input" DOCS_OPTIONS_ONLY="$only" DOCS_NOT_RUN="$PWD/not-run.txt" \
		DOCS_NEVER="$(IFS='|' && echo "${NEVER_RUN[*]}")" "$BASH" -e -o pipefail -c "$exports$command" \
		</dev/null >output.txt 2>&1 3>&- || status=$?
	[[ $only ]] && expected=0
	# A crash is not cured by more time.
	((status <= 4)) || rm -f cut-short
	((status == expected)) || fail "$where: exit status $status, not $expected: $command" "$(cat output.txt)" || return
	[[ $command != export\ * ]] || exports+=$command$'\n'
	[[ $only || ! $shown ]] || assert_shown "$1.shown" output.txt "$filter"
}

# A busy host may get nothing done in a run that was cut short, which is no fault of the page.
run_command() {
	local time=200ms
	[[ ! -e $1.shown ]] || time=1200ms
	! grep -q -e --control "$1.sh" || time=100s # an event ends it
	rm -f cut-short
	try_command "$1" $time 2>failure.txt && return
	[[ -e cut-short ]] || fail "$(cat failure.txt)" || return
	try_command "$1" 10s
}

write_file() {
	local name
	name=$(head -n 1 "$1" | relocate | sed 's/\\ / /g')
	mkdir -p "$(dirname "$name")"
	tail -n +2 "$1" | relocate | sed 's/\\ / /g' >"$name"
}

run_example() {
	local base=${1%.*}
	case $1 in
	*.sh) run_command "$base" ;;
	*.input | *.shown) [[ -e $base.sh ]] || fail "$where: no command comes before this" ;;
	*.file) write_file "$1" ;;
	*.json) json_holds "$1" true || fail "$where: this is not JSON" ;;
	*.tcl)
		echo "openocd -f cyccnt.cfg -c 'cyccnt elf fw.elf; cyccnt timeout 100' -f $1" >"$base.sh"
		run_command "$base"
		;;
	*.gdb)
		echo "gdb-multiarch fw.elf -ex 'target extended-remote :3333' -ex 'cyc-clock $clock' -x $1" >"$base.sh"
		run_command "$base"
		;;
	*) [[ " ${NOT_CHECKED[*]} " == *" ${1##*.} "* ]] || fail "$where: docs.bats knows no ${1##*.} block" ;;
	esac
}

# board CLOCK [SIM_OPTION...] ELF...: the first ELF is fw.elf, firmware.elf and its own name.
board() {
	local word
	clock=$1
	rack --clock "$@"
	for word; do
		[[ $word != *.elf ]] || break
	done
	cp "$word" .
	cp "$word" fw.elf
	cp "$word" firmware.elf
}

# run_page FILE: in a folder and on a stage of its own. There, not-run.txt lists what was passed over.
run_page() (
	trap - DEBUG # bats's own, which slows every line
	trap '[[ ! -e passed ]] || BATS_TEST_COMPLETED=1; teardown' EXIT
	exports='' clock=16MHz url=''
	page=$(basename "$1" .md)
	stage=${page//-/_}
	mkdir -p "$BATS_TEST_TMPDIR/$page"/{examples,usr/local/share,usr/share}
	cd "$BATS_TEST_TMPDIR/$page" || return
	export HOME=$PWD
	awk -v to=examples -f "$TOP/tests/system/docs/examples.awk" "$1"
	compgen -G 'examples/*' >/dev/null || { touch passed && return; }
	ln -s "$BUILD/share/cyccnt" usr/local/share/
	ln -s "$BUILD/share/cyccnt" usr/share/
	make_path
	if declare -F "stage_$stage" >/dev/null; then "stage_$stage"; else board 2MHz "$DEMO"; fi
	for example in examples/*; do
		where=${example#*/}
		where=$page.md:$((10#${where%.*}))
		run_example "$example" || return
	done
	! declare -F "after_$stage" >/dev/null || "after_$stage" || return
	touch passed
)

# run_pages FILE...: a few at a time, since they mostly wait for their board.
run_pages() {
	local page lanes=() failed=0
	for _ in 1 2 3 4; do
		for page; do
			if mkdir "$(basename "$page" .md)" 2>/dev/null; then
				run_page "$page" >"${page##*/}.txt" 2>&1 &
				wait $! || true
			fi
		done 3>&- &
		lanes+=($!)
	done
	wait "${lanes[@]}"
	for page in *.md.txt; do
		[[ -e ${page%.md.txt}/passed ]] || fail "${page%.txt} failed:" "$(cat "$page")" || failed=1
	done
	return $failed
}

# anchors FILE: as GitHub makes them.
anchors() {
	cmark-gfm -e table "$1" | sed -nE 's/^<h[1-6]>(.*)<\/h[1-6]>$/\1/p' |
		sed -E 's/<[^>]*>|&[a-z]+;//g; s/[^[:alnum:] _-]//g; s/ /-/g' | tr '[:upper:]' '[:lower:]'
}

links() {
	cmark-gfm -e table "$1" | grep -oE '(href|src)="[^"]*"' | cut -d '"' -f 2 | grep -v '^https\?://' || true
}

# broken_links FILE
broken_links() (
	trap - DEBUG
	for link in $(links "$1"); do
		target=$(dirname "$1")/${link%%#*}
		[[ $link != \#* ]] || target=$1
		if [[ ! -e $target ]] || { [[ $link == *#* ]] && ! anchors "$target" | grep -xF -- "${link#*#}" >/dev/null; }; then
			echo "${1##*/}: $link"
		fi
	done
)

options_in() {
	{ grep -oP -- '(^|[ [`(,])\K--[a-z][a-z0-9-]*' || (($? == 1)); } | sort -u
}

# not_in FILE: the lines of standard input that FILE lacks.
not_in() {
	grep -vxFf "$1" || (($? == 1))
}

# Writes help/COMMAND for each command, and help/all.
gather_help() {
	local command commands
	mkdir help
	commands=$(cyccnt --help | grep -oP '^  \K[a-z]+')
	for command in $commands; do
		{ ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 cyccnt "$command" --help && echo ' --help'; } | options_in >"help/$command"
	done
	{
		cat help/* && cyccntd --help && cyccnt-sim --help && (cd "$TOP" && ./configure --help)
		printf '%s\n' "${FOREIGN_OPTIONS[@]}"
	} | options_in >all
	mv all help/
}

# unknown_words FILE: the commands and options in its `quotes` that no program has.
unknown_words() (
	trap - DEBUG
	sed '/^ *```/,/^ *```/d' "$1" | tr '\n' ' ' | grep -o '`[^`]*`' >quotes.txt || true
	options_in <quotes.txt | not_in help/all | sed "s/^/${1##*/}: /"
	while read -r quote; do
		read -ra words <<<"${quote//\`/}"
		if [[ -e help/${words[1]} ]]; then
			options_in <<<"${quote%% -- *}" | not_in "help/${words[1]}" | sed "s/^/${1##*/}: cyccnt ${words[1]} /"
		elif ! grep -qE "cyccnt[ _:]+${words[1]}\b" "$TOP/openocd-scripts/cyccnt.cfg"; then
			echo "${1##*/}: $quote"
		fi
	done < <(grep '^`cyccnt [a-z]' quotes.txt | sort -u)
)
