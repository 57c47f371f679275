#!/bin/bash
# Stands on the PATH of the manual's examples under each program's name; see docs.bats. It keeps them short, on loopback
# and inside the test's folder, and writes what it does not run to $DOCS_NOT_RUN.
set -eu
name=${0##*/}
real=$(PATH=$DOCS_REAL_PATH command -v "$name" || true)
NO_PORTS='gdb_port disabled; tcl_port disabled; telnet_port disabled'

refuse() {
	echo "docs.bats: $*" >&2
	exit 98
}

pass_over() {
	echo "$name $*" >>"$DOCS_NOT_RUN"
	cat >/dev/null # or a pipe to it would break
	exit 0
}

# has WORD_PATTERN ARGUMENT...
has() {
	local word
	for word in "${@:2}"; do
		[[ ! $word =~ ^($1)$ ]] || return 0
	done
	return 1
}

# Options are checked in order until --help.
check_options() {
	local own=()
	while (($#)) && [[ $1 != -- ]]; do
		own+=("$1")
		shift
	done
	"$real" "${own[@]}" --help >/dev/null
}

# An option that comes later wins, and the example's own is still parsed.
run_cyccnt() {
	local more=()
	if has 'boards|lend|--board|--remote' "$@"; then
		export CYCCNT_REMOTE=${DOCS_URL:?this page needs a daemon on its stage}
	fi
	if [[ ${1:-} == selftest && ! $DOCS_SHOWN ]]; then
		more+=(round_trip)
	elif has 'measure|tree|irq|sample|top' "${1:-}"; then
		# A busy host slows the virtual clock, and with it every time.
		has --clock "$@" || more+=(--clock "$DOCS_CLOCK")
		has 'sample|top' "$1" || more+=(--timeout 100s)
		if has 'sample|top' "$1" || has -t "$@"; then
			more+=(-t "$DOCS_TIME")
			: >"$HOME/cut-short"
		elif [[ ! $DOCS_SHOWN ]] && ! has 'baseline.json|--reset' "$@"; then
			more+=(-n 3)
		fi
	fi
	exec "$real" "$@" "${more[@]}"
}

# Serves until a board is up.
run_cyccntd() {
	local listen=(--listen 127.0.0.1:0) word before=
	! has '--check|--help|--version' "$@" || exec "$real" "$@"
	for word; do
		if has '-c|--config' "$before"; then
			grep -q '^listen = 127.0.0.1:0$' "$word" || refuse "$word must set listen = 127.0.0.1:9763"
			listen=()
		fi
		before=$word
	done
	: >cyccntd.txt
	"$real" "$@" "${listen[@]}" 2>>cyccntd.txt &
	while kill -0 $! 2>/dev/null && ! grep -q ': up: ' cyccntd.txt; do
		sleep 0.05
	done
	kill $! 2>/dev/null || true
	cat cyccntd.txt
	wait $!
}

run_openocd() {
	! has 'program .*' "$@" || pass_over "$@"
	exec "$real" -c "$NO_PORTS" "$@" -c init -c shutdown
}

run_gdb() {
	local server="| openocd -c '$NO_PORTS; log_output openocd.txt; gdb_port pipe' -f cyccnt.cfg 2>/dev/null"
	local typed=() line
	while read -r line; do
		typed+=(-ex "$line")
	done <"$DOCS_INPUT"
	local words=("${@/extended-remote :3333/extended-remote $server}") at=0
	while ((at < $#)) && [[ ${words[at]} != --args ]]; do
		at=$((at + 1))
	done
	exec "$real" -batch -iex 'set remotetimeout 60' -iex "set debug-file-directory $PWD" "${words[@]:0:at}" "${typed[@]}" \
		-ex quit "${words[@]:at}"
}

# Only the daemon of the stage may be asked.
check_urls() {
	local word
	for word; do
		[[ $word != *://* || $word == "${DOCS_URL:-none}"/* ]] || refuse "$name would reach $word"
	done
}

if [[ $name == cyccnt* && $DOCS_OPTIONS_ONLY ]]; then
	check_options "$@"
	pass_over "$@"
fi
[[ ! $DOCS_OPTIONS_ONLY ]] || pass_over "$@"
case $name in
cyccnt) run_cyccnt "$@" ;;
cyccntd) run_cyccntd "$@" ;;
cyccnt-sim) exec "$real" "$@" ;;
sudo)
	[[ $1 != -u ]] || shift 2
	exec "$@"
	;;
esac
if has "$DOCS_NEVER" "$name"; then
	case $name in
	quickstart) grep -q "Usage: .*[ |]$1[|\"]" "$TOP/quickstart" || refuse "quickstart has no '$1'" ;;
	configure)
		for word; do
			[[ $word != --* ]] || (cd "$TOP" && PATH=$DOCS_REAL_PATH ./configure --help) |
				grep -q -e "${word%%=*}" || refuse "configure has no $word"
		done
		;;
	esac
	pass_over "$@"
fi
export PATH=$DOCS_REAL_PATH
check_urls "$@"
case $name in
openocd) run_openocd "$@" ;;
gdb*) run_gdb "$@" ;;
curl) exec "$real" --noproxy '*' --fail -sS "$@" ;;
go)
	: >"$HOME/cut-short"
	[[ $DOCS_TIME == 10s ]] || set -- "${@/seconds=10/seconds=1}"
	exec "$real" "$@"
	;;
esac
