#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: bash timer.sh GDB_PID.
# Ends slices. A slice counts only time that the process has had: on a processor, or asleep by its own choice.
# So on a busy machine a slice takes longer, and is worth the same. Each time it is scheduled counts as 50 us,
# for waits that yield. When the host is gone, and when gdb is, this also clears up after them.
exec 9<>nap
measure() {
    state=''
    read -r stat <"/proc/$pid/stat" || return
    # shellcheck disable=SC2086 # the fields are wanted as words
    set -- ${stat##*) }
    state=$1 ns=0 runs=0
    read -r ns _ runs <"/proc/$pid/schedstat"
    ((ns)) || ns=$(((${12} + ${13}) * 10000000))
}
sweep() {
    read -r host _ <host.pid || return 0
    read -r stat <"/proc/$host/stat" && [[ ${stat##*) } != Z* ]] && return 1
    sh sweep.sh
}
while kill -0 "$1"; do
    read -r -d '' serial pid ms <request || serial=$last
    nap=50
    if ((pid)) && measure; then
        [[ $serial == "$last" ]] || last=$serial ns0=$ns runs0=$runs slept=0 state='' grace=0
        nap=$((ms < 100 ? 1 : 10))
        [[ $state == S ]] && ((slept += nap))
        if (((ns - ns0) / 1000000 + (runs - runs0) / 20 + slept >= ms + grace)); then
            kill -URG "$pid"
            # The kernel books the last tick when the process stops. A second signal for it would end the next slice.
            ns0=$ns runs0=$runs slept=0 grace=20
        fi
    elif [[ $serial == "$last" || $pid == 0 ]]; then
        sweep
        ((pid)) && nap=1
    else
        last=$serial nap=1
    fi
    # A command that was aborted leaves its request behind.
    [[ $serial:$ns == "$seen" && $state != S ]] || seen=$serial:$ns unchanged=0
    ((++unchanged > 1000)) && nap=50
    printf -v nap 0.%03d "$nap"
    read -r -t "$nap" -u 9
done
# A host that dies with gdb may take a moment.
for _ in {1..20}; do
    sweep && break
    sleep 0.1
done
rm -rf "$PWD"
