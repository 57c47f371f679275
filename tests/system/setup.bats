#!/usr/bin/env bats
# `cyccnt setup` and `make install`, judged by what real OpenOCD and gdb then find.
load helpers

# assert_found: from another folder, with nothing but HOME to go by.
assert_found() {
	mkdir -p elsewhere
	run -0 env -C elsewhere openocd -f cyccnt.cfg -c 'cyccnt help; shutdown'
	assert_contains "$output" "cyccnt measure FUNCTION"
	run -0 env -C elsewhere gdb-multiarch -batch -ex 'help cyc-measure' -ex 'help twin-run'
	assert_contains "$output" "Usage: cyc-measure"
	assert_contains "$output" "twin-run KERNEL"
}

@test "from the build folder it says what it changed, can be run twice, and undoes all of it" {
	run -0 cyccnt setup
	assert_contains "$output" "linked     $HOME/.config/openocd/cyccnt.cfg"
	assert_contains "$output" "created    $HOME/.gdbinit"
	assert_found
	run -0 gdb-multiarch -batch
	assert_empty "$output"
	cp .gdbinit first
	run -0 cyccnt setup
	assert_equal "$(grep -c ^unchanged <<<"$output")" 2
	cmp first .gdbinit
	run -0 cyccnt setup --undo
	[[ ! -e .gdbinit && ! -e .config/openocd ]]
	run -0 cyccnt setup --undo
	assert_contains "$output" "nothing to undo"
}

@test "an installation works where it has been moved to, and takes over from an older setup" {
	make -s -C "$BUILD" install-binPROGRAMS install-dist_pkgdataDATA DESTDIR="$PWD/stage" prefix=/usr >/dev/null
	mv stage "my tools"
	cyccnt setup
	run -0 "my tools/usr/bin/cyccnt" setup
	assert_equal "$(readlink .config/openocd/cyccnt.cfg)" "$(pwd -P)/my tools/usr/share/cyccnt/cyccnt.cfg"
	assert_equal "$(grep -c '^source .*/my tools/' .gdbinit) $(grep -c ^source .gdbinit)" "2 2"
	assert_found
}

@test "the user's start-up file keeps its bytes, its mode and its link, however it was saved" {
	mkdir dotfiles
	ln -s dotfiles/gdbinit .gdbinit
	for text in 'echo mine\\n\n' 'echo mine\\n' 'echo mine\\n\r\n' '# caf\xe9\necho mine\\n\n\n'; do
		# shellcheck disable=SC2059 # the escapes are the point
		printf "$text" | tee before >dotfiles/gdbinit
		chmod 600 dotfiles/gdbinit
		cyccnt setup
		run -0 gdb-multiarch -batch -ex 'help cyc-lap'
		assert_equal "${lines[0]}" mine
		cyccnt setup --undo
		cmp before dotfiles/gdbinit
		[[ -L .gdbinit && $(stat -c %a dotfiles/gdbinit) == 600 ]]
	done
	cyccnt setup
	echo "echo later" | tee -a before >>.gdbinit
	sed -i --follow-symlinks 's/$/\r/' .gdbinit before
	cyccnt setup --undo
	cmp before .gdbinit
}

@test "it follows XDG_CONFIG_HOME, and changes the start-up file that gdb reads" {
	export XDG_CONFIG_HOME=$HOME/settings
	mkdir -p settings/gdb
	echo "set confirm off" | tee .gdbinit >settings/gdb/gdbinit
	cyccnt setup
	assert_found
	cyccnt setup --undo
	cmp .gdbinit settings/gdb/gdbinit
}

@test "what is not ours is refused and left alone" {
	mkdir -p .config/openocd
	echo mine >.config/openocd/cyccnt.cfg
	run -2 cyccnt setup
	assert_contains "$output" "a file of your own"
	cyccnt setup --undo
	assert_equal "$(cat .config/openocd/cyccnt.cfg)" mine
	rm .config/openocd/cyccnt.cfg

	printf '# >>> cyccnt setup >>>\necho mine\n' | tee before >.gdbinit
	run -2 cyccnt setup
	assert_contains "$output" "only one of the lines"
	run -2 cyccnt setup --undo
	cmp before .gdbinit
	echo "echo mine" | iconv -t UTF-16 >.gdbinit
	run -2 cyccnt setup
	assert_contains "$output" "UTF-8"
	run -2 env -u HOME cyccnt setup
	assert_contains "$output" HOME
}
