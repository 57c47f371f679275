#!/usr/bin/env bash
# Usage, as root: tests/release/clean-root.sh ROOT COMMAND...
# Clones this repository's HEAD into a clean Debian 12 system in the folder ROOT, and runs COMMAND in the clone as an
# ordinary user with sudo, from a path with a space in it. Example: tests/release/clean-root.sh /var/tmp/root ./quickstart demo
# debootstrap makes ROOT if it is not there, from $CYC_MIRROR if that is set. $CYC_REPOSITORY names another repository.
set -euo pipefail

if (($# < 2 || EUID != 0)); then
	echo "Usage, as root: $0 ROOT COMMAND..." >&2
	exit 2
fi
root=$(realpath -m "$1")
shift
repository=${CYC_REPOSITORY:-$(dirname "$0")/../..}
mark=$root/etc/cyccnt-clean-root

# The mounts and the processes are in namespaces of their own. So nothing outlives the command, and from outside ROOT is
# always a plain folder, which is safe to remove.
isolated() {
	unshare --mount --propagation private --pid --fork --kill-child "$@"
}

in_root() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	isolated bash -ec 'cd "$1"
		mount --bind . . && cd "$1"
		mount -t proc proc proc
		mount -t sysfs -o ro sysfs sys
		mount -t tmpfs tmpfs dev/shm
		mount -t devpts -o newinstance,ptmxmode=0666,gid=5,mode=0620 devpts dev/pts
		env -i PATH=/usr/sbin:/usr/bin TERM="${TERM:-dumb}" chroot . "${@:2}"
		exit' in_root "$root" "$@"
}

make_root() {
	if [[ -e $root ]]; then
		echo "$root exists, and this script did not make it; name another folder" >&2
		exit 2
	fi
	isolated debootstrap --variant=minbase --include=sudo,git bookworm "$root" ${CYC_MIRROR:+"$CYC_MIRROR"}
	# The mirror is reached as this system reaches it.
	apt-config dump | { grep -E '^Acquire::(https?::Proxy|Check-)' || true; } >"$root/etc/apt/apt.conf.d/99host"
	printf '127.0.0.1 localhost %s\n::1 localhost\n' "$HOSTNAME" >"$root/etc/hosts"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
	in_root useradd --create-home --shell /bin/bash user
	echo 'user ALL=(ALL) NOPASSWD: ALL' | install -m 440 /dev/stdin "$root/etc/sudoers.d/user"
	touch "$mark"
}

[[ -e $mark ]] || make_root
bundle=$(mktemp "$root/tmp/XXXXXX.bundle")
trap 'rm -f "$bundle"' EXIT
git -C "$repository" bundle create --quiet - HEAD >"$bundle"
chmod 644 "$bundle"
# shellcheck disable=SC2016 # expanded by the inner shell
in_root setpriv --reuid user --regid user --init-groups --reset-env bash -lec 'clone=$(mktemp -d "$HOME/my work XXXX")/cyccnt
	git -c advice.detachedHead=false clone --quiet "$1" "$clone"
	cd "$clone"
	echo "In $clone, at $(git log -1 --format="%h %s")"
	exec "${@:2}"' as_user "${bundle#"$root"}" "$@"
