/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `cyccnt setup`: a link in OpenOCD's search path, and a marked block in gdb's start-up file. Both point at
 * the scripts where they are, so that an upgrade needs no second setup. */
#include "base/array.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/output/file.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPENOCD_SCRIPT "cyccnt.cfg"
#define BLOCK_BEGIN "# >>> cyccnt setup >>>"
#define BLOCK_END "# <<< cyccnt setup <<<"
#define MAX_GDBINIT_BYTES ((size_t)16 << 20)

struct settings {
	bool undo;
};

struct path {
	char text[PATH_MAX];
};

struct places {
	struct path link;
	/* gdb reads the first of these that exists. */
	struct path gdbinits[2];
};

static int join(struct path *path, const char *folder, const char *rest, struct cyc_error *err)
{
	if (snprintf(path->text, sizeof(path->text), "%s/%s", folder, rest) >= (int)sizeof(path->text))
		return cyc_fail(err, CYC_INVALID, "the path of %s is too long", rest);
	return 0;
}

static int find_places(struct places *places, struct cyc_error *err)
{
	const char *home = getenv("HOME");
	const char *config = getenv("XDG_CONFIG_HOME");
	struct path usual;

	if (!home || home[0] != '/')
		return cyc_fail(err, CYC_INVALID, "HOME does not name your home folder");

	int status = join(&usual, home, ".config", err);

	if (!config || !config[0])
		config = usual.text;
	if (!status)
		status = join(&places->link, config, "openocd/" OPENOCD_SCRIPT, err);
	if (!status)
		status = join(&places->gdbinits[0], config, "gdb/gdbinit", err);
	return status ? status : join(&places->gdbinits[1], home, ".gdbinit", err);
}

/* Looks in the build folder, in an installation that has been moved, and where configure was told. */
static int find_script(const char *name, struct path *found, struct cyc_error *err)
{
	static const char *const beside[] = { "share/" PACKAGE, "../share/" PACKAGE };
	struct path program = { 0 };
	struct path folder;
	struct path candidate;
	const char *here = realpath("/proc/self/exe", program.text) ? dirname(program.text) : NULL;

	for (size_t i = 0; here && i < CYC_COUNT(beside); i++) {
		if (!join(&folder, here, beside[i], err) && !join(&candidate, folder.text, name, err) &&
		    realpath(candidate.text, found->text))
			return 0;
	}
	if (!join(&candidate, PKGDATADIR, name, err) && realpath(candidate.text, found->text))
		return 0;
	return cyc_fail(err, CYC_INVALID, "%s is not in %s; run 'make install'", name, PKGDATADIR);
}

static void make_parents(struct path path)
{
	/* A failure shows when the file itself is made. */
	for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path.text, 0777);
		*slash = '/';
	}
}

/* False unless a link to some cyccnt.cfg is there. */
static bool read_our_link(const struct path *link, struct path *target)
{
	const ssize_t length = readlink(link->text, target->text, sizeof(target->text) - 1);

	target->text[CYC_MAX(length, 0)] = '\0';

	const char *name = strrchr(target->text, '/');

	return name && strcmp(name + 1, OPENOCD_SCRIPT) == 0;
}

static int add_link(const struct path *link, const struct path *script, struct cyc_error *err)
{
	struct path old;
	const bool exists = read_our_link(link, &old);

	if (exists && strcmp(old.text, script->text) == 0) {
		printf("unchanged  %s\n", link->text);
		return 0;
	}
	make_parents(*link);
	if ((exists && unlink(link->text) != 0) || symlink(script->text, link->text) != 0)
		return cyc_fail(err, CYC_SYSTEM, "cannot make the link %s: %s", link->text,
				errno == EEXIST ? "a file of your own is there; move it away first"
						: strerror(errno));
	printf("linked     %s to %s\n", link->text, script->text);
	return 0;
}

static int remove_link(struct path link, bool *changed, struct cyc_error *err)
{
	struct path target;

	if (!read_our_link(&link, &target))
		return 0;
	if (unlink(link.text) != 0)
		return cyc_fail(err, CYC_SYSTEM, "cannot remove %s: %s", link.text, strerror(errno));
	printf("removed    %s\n", link.text);
	rmdir(dirname(link.text));
	*changed = true;
	return 0;
}

/* A start-up file, and our block in it without the block's last line ending. */
struct gdbinit {
	const char *path;
	struct cyc_file file;
	bool has_block;
	size_t begin, end;
};

static const char *find_line(const char *text, const char *start)
{
	const char *at = strstr(text, start);

	while (at && at != text && at[-1] != '\n')
		at = strstr(at + 1, start);
	return at;
}

/* A file that is not there counts as empty. */
static int read_gdbinit(const char *path, struct gdbinit *init, struct cyc_error *err)
{
	*init = (struct gdbinit){ .path = path };
	if (access(path, F_OK) != 0)
		return (init->file.bytes = strdup("")) ? 0 : cyc_fail_memory(err);

	const int status = cyc_file_read(path, MAX_GDBINIT_BYTES, &init->file, err);

	if (status)
		return status;
	if (strlen(init->file.bytes) != init->file.size)
		return cyc_fail(err, CYC_INVALID, "%s is not text that gdb can read; save it as UTF-8", path);

	const char *begin = find_line(init->file.bytes, BLOCK_BEGIN);
	const char *end = find_line(begin ? begin : init->file.bytes, BLOCK_END);

	if (!begin != !end)
		return cyc_fail(
			err, CYC_INVALID,
			"%s has only one of the lines '%s' and '%s'; remove what is left of that block", path,
			BLOCK_BEGIN, BLOCK_END);
	init->has_block = begin;
	init->begin = begin ? (size_t)(begin - init->file.bytes) : init->file.size;
	init->end = end ? (size_t)(end - init->file.bytes) + strlen(BLOCK_END) : init->file.size;
	return 0;
}

/* Puts text in place of the bytes from begin to end. */
static int rewrite(const struct gdbinit *init, const char *const text[3], struct cyc_error *err)
{
	struct cyc_output_file file;
	const int status = cyc_output_file_open(init->path, &file, err);

	if (status)
		return status;
	fprintf(file.out, "%.*s%s%s%s%s", (int)init->begin, init->file.bytes, text[0], text[1], text[2],
		init->file.bytes + init->end);
	return cyc_output_file_close(&file, 0, err);
}

static int add_block(const struct gdbinit *init, const char *block, struct cyc_error *err)
{
	/* A file without a last line ending stays so, which lets --undo restore it to the byte. */
	const bool is_open = init->file.size && init->file.bytes[init->file.size - 1] != '\n';
	const char *const text[] = { !init->has_block && is_open ? "\n" : "", block,
				     !init->has_block && !is_open ? "\n" : "" };

	if (init->end - init->begin == strlen(block) &&
	    memcmp(init->file.bytes + init->begin, block, strlen(block)) == 0) {
		printf("unchanged  %s\n", init->path);
		return 0;
	}

	const int status = rewrite(init, text, err);

	if (!status)
		printf("%s    %s, which now sources cyccnt.gdb and ascend-twin.gdb\n",
		       init->file.size ? "changed" : "created", init->path);
	return status;
}

static int remove_block(struct gdbinit *init, struct cyc_error *err)
{
	struct stat info;

	init->end += init->file.bytes[init->end] == '\r';
	if (init->file.bytes[init->end] == '\n')
		init->end++;
	else if (init->begin && init->end == init->file.size)
		init->begin--;
	if (!init->begin && init->end == init->file.size && lstat(init->path, &info) == 0 &&
	    S_ISREG(info.st_mode) && unlink(init->path) == 0) {
		printf("removed    %s, which held nothing else\n", init->path);
		return 0;
	}

	const int status = rewrite(init, (const char *const[]){ "", "", "" }, err);

	if (!status)
		printf("changed    %s, which no longer sources the scripts\n", init->path);
	return status;
}

static int set_up(const struct places *places, struct cyc_error *err)
{
	static const char *const names[] = { OPENOCD_SCRIPT, "cyccnt.gdb", "ascend-twin.gdb" };
	const struct path *gdbinit = &places->gdbinits[access(places->gdbinits[0].text, F_OK) != 0];
	struct path scripts[CYC_COUNT(names)];
	char block[2 * PATH_MAX + 128];
	struct gdbinit init;

	for (size_t i = 0; i < CYC_COUNT(names); i++) {
		if (find_script(names[i], &scripts[i], err))
			return err->status;
		if (strpbrk(scripts[i].text, "\r\n"))
			return cyc_fail(err, CYC_INVALID, "gdb cannot source a path with a line break in it");
	}
	snprintf(block, sizeof(block), BLOCK_BEGIN "\nsource %s\nsource %s\n" BLOCK_END, scripts[1].text,
		 scripts[2].text);

	int status = read_gdbinit(gdbinit->text, &init, err);

	if (!status)
		status = add_link(&places->link, &scripts[0], err);
	if (!status)
		status = add_block(&init, block, err);
	free(init.file.bytes);
	if (!status)
		puts("From any folder: 'openocd -f cyccnt.cfg'; in gdb, 'help cyc-measure' and 'help "
		     "twin-run'.");
	return status;
}

static int undo(const struct places *places, struct cyc_error *err)
{
	bool changed = false;
	int status = remove_link(places->link, &changed, err);

	for (size_t i = 0; !status && i < CYC_COUNT(places->gdbinits); i++) {
		struct gdbinit init;

		status = read_gdbinit(places->gdbinits[i].text, &init, err);
		if (!status && init.has_block)
			status = remove_block(&init, err);
		changed |= init.has_block;
		free(init.file.bytes);
	}
	if (!status && !changed)
		puts("There is nothing to undo.");
	return status;
}

CYC_SWITCH(struct settings, undo)

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	static const struct cyc_option options[] = {
		{ "undo", 0, NULL, "undo what setup did", set_undo },
		{ 0 },
	};
	struct settings settings = { 0 };
	const struct cyc_option_group groups[] = { { "Options", options, &settings }, { 0 } };
	struct cyc_operands operands;
	struct places places;
	int status = cyc_options_parse(command, groups, argc, argv, &operands, err);

	if (!status)
		status = find_places(&places, err);
	if (status)
		return status;
	return settings.undo ? undo(&places, err) : set_up(&places, err);
}

const struct cyc_command cyc_command_setup = {
	.name = "setup",
	.operands = "",
	.summary = "make the OpenOCD and gdb scripts work from any folder",
	.details =
		"For this user, links cyccnt.cfg into ~/.config/openocd, and adds a marked block to gdb's\n"
		"start-up file that sources cyccnt.gdb and ascend-twin.gdb. It says what it changed, and\n"
		"can be run again.",
	.run = run,
};
