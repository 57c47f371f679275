#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
set -euo pipefail

usage() {
	cat <<-'END'
		Usage: cyccnt-demo [--help]

		Plugs in a virtual board that runs the demo firmware. It then times a function, shows why
		one call was slow, and times the control loop without stopping it. It needs no hardware,
		and writes nothing into the current folder.
	END
}

# show TITLE COMMAND...
show() {
	printf '\n== %s ==\n\n$ %s\n' "$1" "${*:2}"
	"${@:2}"
}

tour() {
	show "1. How many cycles does a function take?" cyccnt measure -e demo.elf pid_step
	show "2. Why was one call slow?" cyccnt tree -e demo.elf comms_poll
	show "3. How long does the control loop take, without stopping it?" \
		cyccnt irq -e demo.elf --no-halt TIM2_IRQHandler
}

case ${1:-} in
'') ;;
-h | --help) usage && exit ;;
*) usage >&2 && exit 2 ;;
esac

here=$(dirname "$(realpath "$0")")
# The build folder, an installation that has been moved, and where configure was told.
for folder in "$here/demo" "$here/../share/cyccnt" '@pkgdatadir@'; do
	[[ ! -e $folder/demo.elf ]] || break
done
if [[ ! -e $folder/demo.elf ]]; then
	echo "cyccnt-demo: demo.elf is not in $folder; install cyccnt again" >&2
	exit 2
fi
path=
[[ $(command -v cyccnt-sim) -ef $here/cyccnt-sim ]] || path=$(printf 'PATH=%q:"$%s" ' "$here" PATH)
cd "$folder"

echo "A virtual Cortex-M4 board runs demo.elf, a motor controller with no measuring code in it."
# These would send the commands to a real board.
unset CYCCNT_REMOTE CYCCNT_PROBE CYCCNT_USB_PATH
PATH=$here:$PATH cyccnt-sim demo.elf -- bash -ec "$(declare -f show tour); tour"
printf '\nFor a shell with this board plugged in:\n  cd %q && %scyccnt-sim demo.elf -- bash\n' "$PWD" "$path"
