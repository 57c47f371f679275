#!/usr/bin/env bash
# Usage: tests/release/check.sh BUILD_DIR
# Before a release: installs from the tarball, from a git clone and from the Debian packages, and tests each installation
# after its sources are gone. It installs the packages on this system and purges them, so clean-root.sh is the place for it.
set -euo pipefail

CYC_BUILD=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."
export CYC_BUILD
out=$CYC_BUILD/package
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
sudo=(sudo)
((EUID)) || sudo=()

if dpkg-query -W -f '${Status}\n' 'cyccnt*' 2>/dev/null | grep -qv not-installed; then
	echo "cyccnt's packages are on this system, and this check would purge them; use tests/release/clean-root.sh" >&2
	exit 2
fi

# step TITLE COMMAND...: shows the output only if the command fails.
step() {
	echo "# $1"
	"${@:2}" >"$scratch/log" 2>&1 || {
		tail -n 100 "$scratch/log"
		return 1
	}
}

# install_from NAME [MAKE_TARGET]: from the sources in $scratch/NAME, as the README says.
install_from() {
	(cd "$scratch/$1" && { [[ -e configure ]] || autoreconf -i; } && ./configure --prefix="$scratch/from-$1" &&
		make -j "$(nproc)" && make install && make -j "$(nproc)" "${2:-all}") && rm -rf "${scratch:?}/$1"
}

step "Building the tarball and the packages" env DEB_BUILD_OPTIONS=nocheck tests/release/package.sh "$CYC_BUILD"
bats tests/release/package.bats tests/release/lacking.bats

step "Installing the packages" "${sudo[@]}" apt-get install -y --no-install-recommends "$out"/cyccnt{,-daemon,-sim}_*.deb
CYC_PREFIX=/usr bats tests/release/installed.bats
step "The daemon's user may open probes" grep -w plugdev <(id -Gn cyccnt)
step "The service is off" test ! -L /etc/systemd/system/multi-user.target.wants/cyccntd.service
step "Purging the packages" "${sudo[@]}" apt-get purge -y cyccnt cyccnt-daemon cyccnt-sim
step "Nothing is left" test ! -e /etc/cyccnt -a ! -e /usr/share/cyccnt -a ! -L /etc/gdb/gdbinit.d/cyccnt.gdb

mkdir "$scratch/tarball"
tar -xf "$out"/*.tar.gz -C "$scratch/tarball" --strip-components 1
DISTCHECK_CONFIGURE_FLAGS='CFLAGS=-O0' step "Installing from the tarball, and make distcheck" install_from tarball distcheck
CYC_PREFIX=$scratch/from-tarball bats tests/release/installed.bats

step "Cloning" git clone . "$scratch/clone"
step "Installing from the clone" install_from clone
CYC_PREFIX=$scratch/from-clone bats tests/release/installed.bats
echo "The tarball and the packages are in $out"
