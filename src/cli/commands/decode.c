/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "measure/replay/decode.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/session.h"

#include <errno.h>
#include <string.h>

struct settings {
	struct cyc_decode_options decode;
	struct cyc_elf_list elf;
	uint32_t offset;
};

static int add_elf(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_elf_list_add(&((struct settings *)settings)->elf, text, err);
}

static int set_offset(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_offset(text, &((struct settings *)settings)->offset, err);
}

static int set_clock(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_session_parse_clock(text, &((struct settings *)settings)->decode.clock_hz, err);
}

static int set_stream(void *settings, const char *text, struct cyc_error *err)
{
	uint64_t stream = 0;
	const int status = cyc_parse_integer(text, 1, CYC_TPIU_LAST_SOURCE, &stream, err);

	((struct settings *)settings)->decode.stream = (uint32_t)stream;
	return status;
}

static int set_calls(void *settings, const char *text, struct cyc_error *err)
{
	(void)err;
	((struct settings *)settings)->decode.calls = text;
	return 0;
}

static const struct cyc_option options[] = {
	{ "elf", 'e', "FILE", "the firmware, as FILE[@OFFSET]; may be repeated", add_elf },
	{ "offset", 0, "N", "the firmware runs N bytes from its link address", set_offset },
	{ "clock", 0, "168MHz", "the core clock, for times beside the cycles", set_clock },
	{ "stream", 0, "ID", "the core to decode in a framed capture (the lowest)", set_stream },
	{ "calls", 0, "WHAT", "time WHAT; comparator 0 was on its entry, the next on its exits", set_calls },
	{ 0 },
};

static int read_piece(FILE *file, uint8_t *bytes, size_t *size, struct cyc_error *err)
{
	*size = fread(bytes, 1, CYC_SWO_DETECT_SIZE, file);
	/* Ctrl-C ends a capture that is being piped in. */
	if (ferror(file) && errno != EINTR)
		return cyc_fail(err, CYC_INVALID, "cannot read it: %s", strerror(errno));
	return 0;
}

static int decode_file(const struct settings *settings, FILE *file, struct cyc_output *output,
		       struct cyc_error *err)
{
	const struct cyc_sink sink = cyc_output_sink(output);
	uint8_t bytes[CYC_SWO_DETECT_SIZE];
	struct cyc_decode *decode = NULL;
	size_t size;
	int status = read_piece(file, bytes, &size, err);

	if (!status)
		status = cyc_decode_new(&settings->decode, bytes, size, &sink, &decode, err);
	if (!status && file == stdin)
		cyc_signals_catch();
	while (!status && size) {
		status = cyc_decode_feed(decode, bytes, size, err);
		size = 0;
		if (!status && !cyc_signal_caught())
			status = read_piece(file, bytes, &size, err);
	}
	if (!status)
		status = cyc_decode_finish(decode, err);
	cyc_decode_free(decode);
	return status;
}

static int convert(const struct settings *settings, const char *path, struct cyc_output *output,
		   struct cyc_error *err)
{
	const bool is_stdin = strcmp(path, "-") == 0;
	FILE *file = is_stdin ? stdin : fopen(path, "rb");

	if (!file)
		return cyc_fail(err, CYC_INVALID, "cannot open %s: %s", path, strerror(errno));

	int status = cyc_output_begin(output, settings->decode.image, 0, 0, err);

	if (!status && (status = decode_file(settings, file, output, err)) == CYC_INVALID)
		cyc_error_prefix(err, "%s: ", is_stdin ? "standard input" : path);
	if (!is_stdin)
		fclose(file);
	return status ? status : cyc_output_end(output, err);
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct settings settings = { 0 };
	struct cyc_output output = { 0 };
	struct cyc_operands files = { 0 };
	const struct cyc_option_group groups[] = { { "Capture", options, &settings }, { 0 } };
	int status = cyc_output_parse(&output, command, groups, argc, argv, &files, err);

	if (!status && files.count != 1)
		status = cyc_fail(err, CYC_INVALID, "name one capture of SWO bytes; '-' is standard input");
	if (!status)
		status = cyc_output_spare(&output, files.items[0], err);
	if (!status)
		status = cyc_session_open_elf(&settings.elf, settings.offset, &settings.decode.image, err);
	if (!status)
		status = convert(&settings, files.items[0], &output, err);
	cyc_output_release(&output);
	cyc_image_unref(settings.decode.image);
	return status;
}

const struct cyc_command cyc_command_decode = {
	.name = "decode",
	.operands = "FILE",
	.summary = "report a saved SWO capture",
	.details = "Gives a profile from its PC samples, and each handler's duration and period from\n"
		   "its exception trace. FILE holds the bytes of the SWO pin, raw or TPIU-framed, as\n"
		   "OpenOCD or a logic analyser saves them, or in Orbuculum's OFLOW.\n\n"
		   "  cyccnt decode -e firmware.elf --clock 168MHz swo.bin",
	.run = run,
};
