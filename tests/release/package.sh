#!/usr/bin/env bash
# Usage: tests/release/package.sh BUILD_DIR
# Makes what tests/release/*.bats examine, in BUILD_DIR/package: the tarball, the Debian packages built from it and
# unpacked, lintian's verdict, and two builds that lack optional libraries. It fails if uninstall or distclean leave a file.
# The compiler does not optimise, unless DEB_BUILD_OPTIONS is set.
set -euo pipefail

build=$(cd "$1" && pwd)
out=$build/package
# Automake refuses some paths with a space.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset CFLAGS CPPFLAGS LDFLAGS
[[ -v DEB_BUILD_OPTIONS ]] || export DEB_BUILD_OPTIONS='noopt nocheck noautodbgsym parallel=1' DEB_CFLAGS_APPEND=-g0

# without NAME PATTERN: a build that cannot find the cross compiler, nor the libraries that match. Only the sources that
# ask what is there are compiled again.
without() {
	local source
	mkdir "$scratch/$1"
	cd "$scratch/$1"
	printf '#!/bin/sh\necho "$*" | grep -qE "%s" && exit 1\nexec pkg-config "$@"\n' "$2" | install /dev/stdin pkg-config
	"$tree/configure" --enable-werror --disable-dependency-tracking PKG_CONFIG="$PWD/pkg-config" CFLAGS=-O0 \
		ac_cv_prog_ARM_CC= >"$out/$1.summary"
	if ! grep -rq --include='*.h' HAVE_ "$tree/src"; then
		while read -r source; do
			[[ ! -e $tree/debian/build/${source%.c}.o ]] || install -D {"$tree/debian/build",.}/"${source%.c}.o"
		done < <(cd "$tree" && grep -rL --include='*.c' HAVE_ src)
	fi
	make -s install DESTDIR="$PWD/stage"
	mv stage/usr/local "$out/$1"
}

rm -rf "$out"
mkdir "$out"
make -s -C "$build" dist
name=$(sed -n 's/^#define PACKAGE_STRING "\(.*\) \(.*\)"/\1-\2/p' "$build/config.h")
tree=$scratch/$name
mv "$build/$name.tar.gz" "$out"
tar -xf "$out/$name.tar.gz" -C "$scratch"

cd "$tree"
dpkg-buildpackage --no-sign
lintian --fail-on none --tag-display-limit 0 "$scratch"/*.changes >"$out/lintian.txt"
mv "$scratch"/*.deb "$out"
for deb in "$out"/*.deb; do
	dpkg-deb -x "$deb" "$out/root"
done

without no-libraries 'libusb|hidapi|jaylink|microhttpd|curl|ncurses|umockdev|check'
without libusb-only 'hidapi|jaylink|microhttpd|curl|ncurses|umockdev|check'

cd "$tree/debian/build"
make -s install DESTDIR="$scratch/stage"
make -s uninstall DESTDIR="$scratch/stage"
make -s distclean
if find "$scratch/stage" . ! -type d | grep .; then
	echo "make uninstall or make distclean leaves these files" >&2
	exit 1
fi
