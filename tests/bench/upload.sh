#!/usr/bin/env bash
# The daemon samples on while it takes the largest image, which no compression shrinks.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

head -c 62M /dev/urandom >padding.bin
arm-none-eabi-objcopy --add-section .padding=padding.bin "$DEMO" large.elf
: >daemon.log
cyccnt-sim --clock 1MHz "$DEMO" -- cyccntd --listen 127.0.0.1:0 --data-dir data -e "$DEMO" 2>>daemon.log &
simulator=$!
trap 'ended=$?; kill $simulator; wait $simulator || true; missed=$((missed || ended)); finish' EXIT
until url=$(grep -o 'http://[0-9.:]*' daemon.log); do
	kill -0 $simulator
	sleep 0.05
done

get() {
	curl -sSf --noproxy '*' "${@:2}" "$url/api/v1/boards/default$1"
}

# rate: samples a second from now until 2 seconds after the command.
rate() {
	local began=$EPOCHREALTIME before
	before=$(get '' | jq .samples)
	"$@"
	sleep 2
	calc "($(get '' | jq .samples) - $before) / ($EPOCHREALTIME - $began)"
}

until (($(get '' | jq .samples))); do sleep 0.05; done
usual=$(rate sleep 2)
during=$(rate get /elf -T large.elf)
[[ $(get '' | jq -r .image.hash) == "$(sha256sum <large.elf | cut -d ' ' -f 1)" ]]
target 'upload: sampling while 62 MiB come in, of the usual rate' "$(calc "100 * $during / $usual")" % '>=' 75
